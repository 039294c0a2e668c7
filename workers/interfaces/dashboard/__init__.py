"""The dashboard: pages that are rendered here, with no script, and nothing from outside."""
