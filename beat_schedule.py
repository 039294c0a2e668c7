"""Every schedule. For each slot, beat inserts one job in each namespace; dispatch and the workers do the rest.

A slot that was missed runs once, and a second beat changes nothing.
"""

from datetime import timedelta

beat_schedule = {
    # Gives vectors to lessons that were stored with no embedding model, or with another one.
    "embed-backlog": {"task": "hotwash.embed_backlog", "schedule": timedelta(minutes=15)},
    # Deletes the finished jobs of these schedules.
    "prune-jobs": {"task": "hotwash.prune_jobs", "schedule": timedelta(days=1)},
}
