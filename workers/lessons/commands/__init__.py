"""Rules about shell commands, compiled from a guardrail's text into exact matches."""
