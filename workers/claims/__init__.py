"""Research claims by subject, with levels, evidence trails and expiry."""
