"""Have the language model read a hypothesis's page, or what a search finds."""

import json
from collections.abc import Sequence
from datetime import datetime
from html.parser import HTMLParser
from typing import NamedTuple

import httpx2

from workers.delivery.runner import Batch
from workers.fetching import SourceDown, Unreadable, fetch_url
from workers.hypotheses.resolve.checks import OTHER, SESSION_EMPTY, Gap, Reading, clean
from workers.hypotheses.rows import HypothesisRow
from workers.hypotheses.rules.tally import NO, UNCLEAR, YES, Observation
from workers.judgement.consult import consult
from workers.judgement.prompting import Prompt, as_json, prompt_file, verdicts_schema
from workers.judgement.replies import UnusableReply, find_object
from workers.judgement.sentences import shorten
from workers.judgement.words import digest, normalise, terms
from workers.settings import Settings

MAX_RESULTS = 6
_MAX_PAGE_LENGTH, _MAX_RESULT_LENGTH, _MAX_CLAIM_LENGTH, _PASSAGE_LENGTH = 6000, 600, 600, 500
_FIELDS = {"source": {"type": "integer"}, "verdict": {"enum": [YES, NO, UNCLEAR]}, "quote": {"type": "string"}}
_SCHEMA = verdicts_schema(_FIELDS)


class WebPage(NamedTuple):
    """The text of a page or a search result, as the language model is shown it."""

    url: str
    host: str
    text: str
    source_type: str


class _VisibleText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []

    def handle_data(self, data: str) -> None:
        if self.cdata_elem not in ("script", "style"):
            self.parts.append(data)


def can_research(settings: Settings, row: HypothesisRow) -> bool:
    """Tell whether there is a language model, and a page or a search for it to read about this hypothesis."""
    return bool(settings.llm and (row.resolution_url or _may_search(settings, row)))


def _may_search(settings: Settings, row: HypothesisRow) -> bool:
    """Tell whether to search the web. A hypothesis with a check, or about the agent's session, is no matter for it."""
    return bool(settings.search_url) and row.check is None and row.horizon in ("short", "long")


def research(batch: Batch, row: HypothesisRow, *, now: datetime) -> Reading:
    """Have the language model judge a hypothesis by its page and a search. Return its verdicts, or a gap."""
    settings = batch.backend.settings
    pages, gap = [], Gap(SESSION_EMPTY, "a source about it, as the search found nothing")
    for find in (_its_page, _search):
        try:
            pages += find(settings, row)
        except Unreadable as error:
            gap = Gap.of(error)
    if not pages:
        return gap
    record = {
        "claim": shorten(row.claim, _MAX_CLAIM_LENGTH),
        "criteria": shorten(row.resolution_criteria or "", _MAX_CLAIM_LENGTH),
        **{name: f"{at:%Y-%m-%d}" for name, at in (("made", row.formed_at), ("due", row.resolves_by), ("today", now))},
        "sources": [{"source": number, "url": it.url, "text": it.text} for number, it in enumerate(pages, 1)],
    }
    prompt = Prompt(prompt_file("research.md"), as_json(record), _SCHEMA)
    try:
        found = consult(batch, prompt, lambda reply, _: read_verdicts(reply, pages, now=now), topic=digest(prompt.data))
    except UnusableReply as error:
        return Gap(OTHER, f"a reply from the language model that can be used: {error}", is_outage=True)
    return found or Gap(None, "a source that decides it")


def _its_page(settings: Settings, row: HypothesisRow) -> list[WebPage]:
    if not row.resolution_url:
        return []
    parser = _VisibleText()
    parser.feed(fetch_url(row.resolution_url, settings.allowed_hosts))
    parser.close()
    text = _nearest_passages(" ".join(" ".join(parser.parts).split()), row.claim)
    return [WebPage(row.resolution_url, httpx2.URL(row.resolution_url).host, clean(text), "web_fetch")]


def _nearest_passages(text: str, claim: str) -> str:
    """Cut a long page down to the parts that share most words with the claim, in their order."""
    wanted, starts = set(terms(claim)), range(0, len(text), _PASSAGE_LENGTH)
    ranked = sorted(starts, key=lambda start: -len(wanted & set(terms(text[start : start + _PASSAGE_LENGTH]))))
    return "".join(
        text[start : start + _PASSAGE_LENGTH] for start in sorted(ranked[: _MAX_PAGE_LENGTH // _PASSAGE_LENGTH])
    )


def _search(settings: Settings, row: HypothesisRow) -> list[WebPage]:
    """Return the first search results for the claim, without following their links.

    The operator named this endpoint, so it needs no place among the allowed hosts.
    """
    if not _may_search(settings, row):
        return []
    url = httpx2.URL(str(settings.search_url)).copy_merge_params({"q": f"{row.claim[:300]} outcome", "format": "json"})
    reply = fetch_url(str(url), [url.netloc.decode(), *settings.allowed_hosts])
    try:
        return [
            WebPage(
                clean(result["url"][:300]),
                httpx2.URL(result["url"]).host[:255],
                clean(shorten(f"{result.get('title') or ''}. {result.get('content') or ''}", _MAX_RESULT_LENGTH)),
                "web_search",
            )
            for result in json.loads(reply)["results"][:MAX_RESULTS]
        ]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, httpx2.InvalidURL):
        raise SourceDown("HOTWASH_SEARCH_URL did not answer in SearXNG's JSON form") from None


def read_verdicts(reply: str, pages: Sequence[WebPage], *, now: datetime) -> list[Observation]:
    """Read the verdicts in the model's reply. One counts only with a quote that its page really holds."""
    found = []
    try:
        for given in find_object(reply, with_any_of=["verdicts"])["verdicts"]:
            page = dict(enumerate(pages, 1))[int(given["source"])]
            verdict, quote = given["verdict"].strip().upper(), given.get("quote") or ""
            if verdict not in (YES, NO, UNCLEAR):
                raise ValueError
            if verdict != UNCLEAR and terms(quote) and normalise(quote) in normalise(page.text):
                found.append(Observation(page.host, page.source_type, verdict, quote, now, pointer=page.url))
    except (LookupError, TypeError, ValueError, AttributeError):
        raise UnusableReply("each verdict needs a source's number, YES, NO or UNCLEAR, and a quote") from None
    return found
