"""`hotwash demo`: a few days of an agent's work, through the real services."""
