"""Schedule a reflection, run it, and record what it found."""
