"""The queue of goals that Hotwash files for agents, and the aspirations that they belong to."""
