"""Export a namespace, and import it into this database or another."""
