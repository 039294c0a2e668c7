"""Today's rules for finding secrets in text. `hotwash.redaction` applies them."""
