"""Copy what an agent reported into the ledger, a page at a time. This commits before any run may cite it."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select

from workers.activity.recording import CLOSE, GOAL
from workers.activity.tables import activity
from workers.delivery.inbox import load_messages
from workers.delivery.runner import Batch
from workers.judgement.embeddings import embedding_model
from workers.judgement.entailment import entailment_model
from workers.judgement.meaning import Meaning
from workers.judgement.words import digest
from workers.reflect.candidates import PROCEDURE_PREFIX
from workers.reflect.ledger import ledger
from workers.reflect.ledger.extract import Kind, notes_in
from workers.reflect.ledger.ledger import LedgerEntry
from workers.reflect.problems import KnownProblems, label_for

MESSAGES_PER_JOB = 1000
# Each may cost two passes through the entailment model.
NOTES_PER_JOB = 100


@dataclass(frozen=True)
class Page:
    """One job's entries for the ledger, and the id of the last activity that they cover."""

    entries: list[LedgerEntry]
    last_id: int


def next_page(batch: Batch, agent: str, *, after: int, up_to: int, now: datetime) -> Page:
    """Read an agent's next messages, and label each note in them with the pattern that it repeats or begins.

    `after` and `up_to` are ids of activity. It writes nothing.
    """
    settings, namespace = batch.backend.settings, batch.namespace
    unread = select(activity.c.id, activity.c.message_id, activity.c.session).where(
        activity.c.namespace == namespace,
        activity.c.agent == agent,
        activity.c.id.between(after + 1, up_to),
        activity.c.type.in_((GOAL, CLOSE)),
        activity.c.at >= now - 2 * ledger.PATTERN_LIVES,  # Older rows still count in a pattern that is alive.
    )
    with batch.backend.store.read() as connection:
        rows = connection.execute(unread.order_by(activity.c.id).limit(MESSAGES_PER_JOB)).all()
        stored = {it.id: it for it in load_messages(connection, (row.message_id for row in rows))}
        wordings = ledger.load_wordings(connection, namespace, agent)
    noted, last_id = [], rows[-1].id if len(rows) == MESSAGES_PER_JOB else up_to
    for row in rows:
        noted += [(row, note) for note in notes_in(stored[row.message_id].message)]
        if len(noted) >= NOTES_PER_JOB:
            last_id = row.id
            break
    if not noted:
        return Page([], last_id)

    embedder = embedding_model(settings.embedding_model).get()
    entailer = entailment_model(settings.entailment_model).get() if embedder else None
    taken = {ledger.SPIKE_LABEL, *(it.label for it in wordings)}
    known = {is_procedure: KnownProblems(entailer) for is_procedure in (False, True)}
    for it in wordings:
        if it.label != ledger.SPIKE_LABEL:
            is_current = embedder is None or it.embedded_by == embedder.fingerprint
            known[it.is_procedure].add(it.label, Meaning.from_row(it) if is_current else Meaning.of(it.gist, embedder))
    entries = []
    for row, note in noted:
        meaning, is_procedure = Meaning.of(note.text, embedder), note.kind is Kind.PROCEDURE
        if (label := known[is_procedure].find(meaning)) is None:
            label = (PROCEDURE_PREFIX if is_procedure else "") + label_for(note.text)
            if label in taken:
                label += f"-{digest(note.text)[:6]}"
            taken.add(label)
            known[is_procedure].add(label, meaning)
        entries.append(LedgerEntry(label, meaning, note, row.session, stored[row.message_id].at, row.message_id))
    return Page(entries, last_id)
