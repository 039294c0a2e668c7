"""The work that spans features: status, explain, metrics, tokens, export, forget and retention."""
