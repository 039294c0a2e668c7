"""Hints about an agent's purpose that were too weak to change it, and that agree."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta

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
from workers.reflect.problems import KnownProblems
from workers.reflect.work import Work, read_work
from workers.store.rows import all_of, select_for

EVENTS = ("self_signal", "self_edit_blocked")
WINDOW = timedelta(days=90)
MIN_GOALS = 3
MAX_SIGNALS, MAX_PURPOSE_LENGTH = 100, 2000
_DENIES = re.compile(r"(?i)\b(?:not|no|never|less|fewer|stop|avoid|without)\b|n['’]t\b")

Signal = tuple[Work, str]


def purpose_signals(
    connection: Connection, get_embedder: Callable[[], Embedder | None], *, namespace: str, agent: str, now: datetime
) -> Iterator[Candidate]:
    """Yield a candidate to reword an agent's purpose, where three goals have pointed the same way since it changed."""
    if len(signals := _load(connection, namespace, agent, now)) < MIN_GOALS:
        return
    current = next(iter(purpose_versions(connection, namespace, agent, limit=1)), None)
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
            change=f"Accepting this makes its description “{wording}” `hotwash agents rollback` undoes that.",
            evidence=[f"{work.place}: {text}" for work, text in agreeing],
            sessions=[],  # Different goals are enough, even in one session.
            purpose=PurposeEdit(text=wording, replaces=current.version if current else 0),
        )


def _load(connection: Connection, namespace: str, agent: str, now: datetime) -> list[Signal]:
    """Return the latest signals since the purpose last changed, the oldest first, and none from outside content."""
    its_own = (journal.c.namespace == namespace, journal.c.agent == agent, journal.c.at > now - WINDOW)
    lines = select(journal.c.message_id, journal.c.text).where(*its_own, journal.c.event.in_(EVENTS))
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


def largest_agreement(signals: Sequence[Signal], purpose: str, embedder: Embedder | None) -> list[Signal]:
    """Return the most signals that change a purpose in the same way, one for each goal.

    Each is a whole new wording, so they are compared by the words that they add, or else by those that they drop.
    """
    before = spellings(purpose)
    known: dict[tuple[bool, bool], KnownProblems] = defaultdict(lambda: KnownProblems(None))
    groups: dict[str, dict[str | None, Signal]] = defaultdict(dict)
    for number, (work, text) in enumerate(signals):
        after = spellings(text)
        added, dropped = _words_beyond(after, before), _words_beyond(before, after)
        if not (added or dropped):
            continue
        direction = (bool(added), len(_DENIES.findall(text)) > len(_DENIES.findall(purpose)))
        meaning = Meaning.of(added or dropped, embedder)
        if (label := known[direction].find(meaning)) is None:
            known[direction].add(label := f"#{number}", meaning)
        groups[label][work.goal_id] = (work, text)
    return max((list(it.values()) for it in groups.values()), key=len, default=[])


def _words_beyond(words: dict[str, str], others: dict[str, str]) -> str:
    return " ".join(dict.fromkeys(word for term, word in reversed(words.items()) if term not in others))
