"""Fuse the evidence about each claim into a belief, and keep the log of how beliefs change."""
