"""Learn from what the user said: their rules, and their decisions with the thread that each belongs to."""
