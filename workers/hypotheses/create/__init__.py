"""Store the hypotheses that agents publish and that sparks propose."""
