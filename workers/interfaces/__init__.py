"""The ways in. They call use cases and hold no rules."""
