"""The models that the rules consult."""
