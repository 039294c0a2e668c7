"""The client for the language model."""
