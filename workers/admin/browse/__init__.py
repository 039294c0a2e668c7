"""Look through goals, lessons, beliefs and projects as a person does: by searching, and a page at a time."""
