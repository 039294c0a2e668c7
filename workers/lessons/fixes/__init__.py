"""Fixes for failed calls: mined from a goal's steps, and told when the same error comes again."""
