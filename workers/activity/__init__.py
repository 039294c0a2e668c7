"""Agents' sessions and measurements."""
