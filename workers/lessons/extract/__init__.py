"""Find the lessons in a completion, and decide which of them wait for an operator."""
