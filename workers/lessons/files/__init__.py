"""Lessons in files: read from Markdown and JSON Lines, kept up with their files, and written out to share."""
