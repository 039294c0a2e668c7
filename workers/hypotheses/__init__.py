"""Predictions: form them, resolve them, learn from them, and report how well they went."""
