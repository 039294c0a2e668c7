"""The addresses that a piece of evidence cites."""

import re

from hotwash.fields import MAX_INDEXED_BYTES

MAX_URLS = 20
_CITED = re.compile(
    r"(?i)(?P<url>https?://[^\s;<>\"]{1,500})|arxiv:(?P<arxiv>\d{4}\.\d{4,5})|\b(?P<doi>10\.\d{4,9}/[^\s;]{1,200})"
)
_ADDRESSES = {"url": "", "arxiv": "https://arxiv.org/abs/", "doi": "https://doi.org/"}


def cited_urls(evidence: str) -> list[str]:
    """Return the first distinct URLs that evidence cites, with arXiv ids and DOIs as URLs too."""
    found = (_ADDRESSES[str(it.lastgroup)] + it[str(it.lastgroup)].rstrip(".,)]") for it in _CITED.finditer(evidence))
    return [url for url in dict.fromkeys(found) if len(url.encode()) <= MAX_INDEXED_BYTES][:MAX_URLS]
