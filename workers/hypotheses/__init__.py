"""Predictions, and the gates that a spark's must pass."""
