"""Flower, Celery's monitor, with a history that outlasts a restart and honours `forget`."""
