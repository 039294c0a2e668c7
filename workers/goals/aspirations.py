"""The aspirations that we know of: those named in messages, and those that a spark created."""

from collections.abc import Iterable

from sqlalchemy import insert, select, update

from hotwash.messages import GoalCompleted
from workers.goals.rows import AspirationRow
from workers.goals.tables import OPEN, aspirations
from workers.judgement.meaning import Meaning
from workers.store.rows import all_of
from workers.store.sql import upsert
from workers.store.transactions import Change


def note_named(change: Change, goals: Iterable[GoalCompleted]) -> None:
    """Store each aspiration that these goals name as open, unless it is already known."""
    unnamed = {"namespace": change.namespace, "status": OPEN, "description": "", **Meaning("").as_columns()}
    if rows := [{**unnamed, "name": it.aspiration_id, "category": it.category} for it in goals if it.aspiration_id]:
        change.connection.execute(upsert(change.connection, aspirations).on_conflict_do_nothing(), rows)


def complete(change: Change, name: str) -> None:
    """Mark an aspiration as completed."""
    this = (aspirations.c.namespace == change.namespace) & (aspirations.c.name == name)
    change.connection.execute(update(aspirations).where(this).values(status="completed"))


def open_aspirations(change: Change) -> list[AspirationRow]:
    """Return the namespace's open aspirations, by name."""
    statement = select(aspirations).where(aspirations.c.namespace == change.namespace, aspirations.c.status == OPEN)
    return all_of(AspirationRow, change.connection.execute(statement.order_by(aspirations.c.name)))


def create(change: Change, name: str, meaning: Meaning, *, description: str, category: str, message_id: int) -> None:
    """Store an aspiration that a spark created."""
    fields = {"name": name, "description": description, "category": category, "message_id": message_id}
    change.connection.execute(
        insert(aspirations).values(namespace=change.namespace, status=OPEN, **fields, **meaning.as_columns())
    )
