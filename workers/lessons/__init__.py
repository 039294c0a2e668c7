"""The lesson bank: extraction, strengthening and recall."""
