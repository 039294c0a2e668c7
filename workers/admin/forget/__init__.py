"""Remove a goal, an agent or a namespace, with all that rests only on it."""
