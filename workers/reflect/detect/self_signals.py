"""Hints about an agent's purpose that were too weak to change it, and that agree."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, select

from workers.activity.rows import ActivityRow
from workers.activity.tables import activity
from workers.agents.profiles import purpose_versions
from workers.agents.tables import journal, purposes
from workers.judgement.embeddings import Embedder
from workers.judgement.meaning import Meaning
from workers.judgement.words import digest, spellings
from workers.lessons.extract.quarantine import addresses_the_model
from workers.reflect.candidates import Candidate, PurposeEdit, Topic
from workers.reflect.ledger.extract import EXTERNAL_MARK
from workers.reflect.measured import citing
from workers.reflect.problems import NEAR_COSINE, SAME_COSINE
from workers.reflect.work import Work, read_work
from workers.store.paging import Window
from workers.store.rows import all_of, select_for

EVENTS = ("self_signal", "self_edit_blocked")
WINDOW = timedelta(days=90)
MIN_GOALS = 3
MAX_LINES_SEARCHED, MAX_SIGNALS, MAX_PURPOSE_LENGTH = 50_000, 100, 2000
_SHARED_STEMS = 2
_DENIES = re.compile(r"(?i)\b(?:not|no|never|less|fewer|stop|avoid|without)\b|n['’]t\b")

Hint = tuple[Work, str]


def purpose_signals(
    connection: Connection, get_embedder: Callable[[], Embedder | None], *, namespace: str, agent: str, now: datetime
) -> Iterator[Candidate]:
    """Yield a candidate to reword an agent's purpose, where three goals have pointed the same way since it changed."""
    if len(signals := _load(connection, namespace, agent, now)) < MIN_GOALS:
        return
    current = next(iter(purpose_versions(connection, namespace, agent, page=Window(limit=1))), None)
    agreeing = largest_agreement(signals, current.text if current else "", get_embedder())
    if len(agreeing) >= MIN_GOALS:
        goals, wording = [work for work, _ in agreeing], agreeing[-1][1]
        yield citing(
            goals,
            Topic.PURPOSE,
            digest(agreeing[0][1])[:12],
            title="Change how the agent describes itself",
            tier=3,  # Every later goal is weighed against it.
            problem=f"{len(goals)} goals suggested the same change to the agent's purpose, and none could make it.",
            consequence=f"It goes on describing itself as “{current.text}”" if current else "It has no description.",
            change=f"Accepting this makes its description “{wording}” `hotwash agents rollback AGENT` undoes it.",
            evidence=[f"{work.place}: {text}" for work, text in agreeing],
            sessions=[],  # Different goals are enough, even in one session.
            purpose=PurposeEdit(text=wording, replaces=current.version if current else 0),
        )


def _load(connection: Connection, namespace: str, agent: str, now: datetime) -> list[Hint]:
    """Return the latest signals since the purpose last changed, the oldest first, and none from outside content."""
    its_own = select(journal.c.id).filter_by(namespace=namespace, agent=agent)
    # A journal is kept for ever, and no index finds these few lines in it.
    too_old = connection.scalar(its_own.order_by(journal.c.id.desc()).offset(MAX_LINES_SEARCHED).limit(1)) or 0
    lines = its_own.with_only_columns(journal.c.message_id, journal.c.text).where(
        journal.c.id > too_old, journal.c.at > now - WINDOW, journal.c.event.in_(EVENTS)
    )
    versions = select(purposes.c.message_id, purposes.c.at).filter_by(namespace=namespace, agent=agent)
    if edit := connection.execute(versions.order_by(purposes.c.version.desc()).limit(1)).first():
        # Messages of different types are applied in no fixed order, so their arrival decides where it can.
        lines = lines.where(journal.c.message_id > edit.message_id if edit.message_id else journal.c.at > edit.at)
    latest = lines.order_by(journal.c.id.desc()).limit(MAX_SIGNALS)
    texts = {
        message_id: text
        for message_id, text in connection.execute(latest)
        if len(text) <= MAX_PURPOSE_LENGTH and not addresses_the_model(text) and not EXTERNAL_MARK.search(text)
    }
    theirs = select_for(ActivityRow, activity).where(activity.c.message_id.in_(texts)).order_by(activity.c.at)
    goals = read_work(connection, all_of(ActivityRow, connection.execute(theirs)))
    return [(it, texts[it.message_id]) for it in goals if not it.is_external]


class _Shift(NamedTuple):
    """How a new wording differs from the purpose: the words that it adds, or else those that it drops."""

    adds: bool
    denies: bool
    stems: frozenset[str]
    meaning: Meaning

    def agrees_with(self, other: "_Shift") -> bool:
        """Whether two shifts go one way, and share most of their words, or one word and their meaning."""
        shared, fewest = self.stems & other.stems, min(len(self.stems), len(other.stems))
        is_a_swap = len(self.stems - shared) == len(other.stems - shared) == 1  # "write docs" and "write tests"
        if not shared or (self.adds, self.denies) != (other.adds, other.denies):
            return False
        cosine = self.meaning.cosine(other.meaning) or 0
        if is_a_swap:
            return cosine >= SAME_COSINE
        return len(shared) >= max(_SHARED_STEMS, fewest / 2) or self.stems == other.stems or cosine >= NEAR_COSINE


def _shift(text: str, purpose: str, embedder: Embedder | None) -> _Shift:
    before, after = spellings(purpose), spellings(text)
    added, dropped = _words_beyond(after, before), _words_beyond(before, after)
    words = added or dropped
    denies = len(_DENIES.findall(text)) > len(_DENIES.findall(purpose))
    return _Shift(bool(added), denies, frozenset(words), Meaning.of(" ".join(words.values()) or text, embedder))


def _words_beyond(words: dict[str, str], others: dict[str, str]) -> dict[str, str]:
    return {term: word for term, word in reversed(words.items()) if term not in others and term[0] != "="}


def largest_agreement(signals: Sequence[Hint], purpose: str, embedder: Embedder | None) -> list[Hint]:
    """Return the most signals that change a purpose as the last of them does, one for each goal.

    Each is a whole new wording, so they are compared by how they differ from the purpose.
    """
    shifts = [(it, _shift(it[1], purpose, embedder)) for it in signals]
    groups = (
        {it[0].goal_id: it for it, shift in shifts[: place + 1] if shift.agrees_with(last)}
        for place, (_, last) in reversed(list(enumerate(shifts)))
    )
    return sorted(max(groups, key=len, default={}).values(), key=lambda it: (it[0].at, it[0].id))
