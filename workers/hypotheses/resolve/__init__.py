"""Gather evidence about open hypotheses, and decide their outcomes."""
