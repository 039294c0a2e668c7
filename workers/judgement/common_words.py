"""The words of everyday English and of everyday software work, which two texts share by chance."""

from functools import cache
from pathlib import Path

from workers.judgement.words import terms


@cache
def common_stems() -> frozenset[str]:
    """Return the search terms of the common words."""
    return frozenset(terms(Path(__file__).with_suffix(".txt").read_text(encoding="utf-8")))
