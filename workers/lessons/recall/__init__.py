"""Find the lessons that apply to a task or an action, and word the briefing."""
