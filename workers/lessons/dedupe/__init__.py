"""Compare lessons with each other, to merge duplicates and find contradictions."""
