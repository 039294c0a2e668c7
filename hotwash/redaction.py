"""Mask secrets in text and in JSON, by today's rules.

These rules may change without changing a message's key: `hotwash.envelope` hashes their result only after it has
also gone through the first release's rules. Masking twice must give what masking once gives, so that a message has
one content hash whether or not a client masked it first.
"""

from hotwash.first_masking import MASK, redact, redact_json

__all__ = ["MASK", "redact", "redact_json"]
