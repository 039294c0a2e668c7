"""Report how accurate an agent's predictions are, and what it should change."""
