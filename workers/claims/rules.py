"""When two names are one subject, and how long a claim lasts."""

import re
import unicodedata
from datetime import datetime, timedelta

# By how a word of the topic starts, so that "finance" and "financials" are both financial.
_DAYS = {"financ": 90, "tech": 180, "strateg": 365, "leader": None}
OTHER_TOPICS_DAYS = 90


def subject_key(subject: str) -> str:
    """Return the key under which a subject is stored. Case, spacing and punctuation don't matter."""
    folded = unicodedata.normalize("NFKC", subject).casefold()
    return "".join(it for it in folded if unicodedata.category(it)[0] not in "PZ") or folded


def expiry(topic: str, *, renewed_at: datetime) -> datetime | None:
    """Return when a claim on this topic expires, or None where it never does."""
    days = next((days for start, days in _DAYS.items() if re.search(rf"(?i)\b{start}", topic)), OTHER_TOPICS_DAYS)
    return None if days is None else renewed_at + timedelta(days=days)


def has_expired(expires_at: datetime | None, *, now: datetime) -> bool:
    """Whether an expiry has come. None means never."""
    return expires_at is not None and expires_at <= now
