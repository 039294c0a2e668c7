"""Carry out a decision once, and only on the state that it was made on."""

from collections.abc import Callable
from typing import NamedTuple

from sqlalchemy import delete, insert, select

from hotwash.errors import Refused
from workers.admin.deciding.effects import describe_effects
from workers.admin.deciding.states import States, Subject
from workers.admin.tables import decision_receipts
from workers.store.declarations import fixed_age_limit
from workers.store.transactions import Change, Store


class Seen(NamedTuple):
    """A record, with the digest of the state in which the operator saw it."""

    subject: Subject
    name: str
    digest: str


def decide_once(
    store: Store, namespace: str, act: Callable[[Change], str | None], *, key: str, seen: Seen | None
) -> list[str]:
    """Run `act`, and return sentences that say all that it changed, after any that `act` returns itself.

    A repeat with the same `key`, such as a second click, changes nothing and gets the same sentences. Raises `Refused`
    where the record is no longer as it was `seen`.
    """
    with store.change(namespace) as change:
        connection = change.connection
        said: list[str] | None = connection.scalar(select(decision_receipts.c.said).filter_by(id=key))
        if said is not None:
            return said
        if seen and (state := States(connection, namespace).of(seen.subject, seen.name)).digest != seen.digest:
            raise Refused(f"That page was out of date, as someone or something else came first. Now {state.words}.")
        own = act(change)
        with store.read() as before:
            said = [*filter(None, [own]), *describe_effects(before, change, first=seen.name if seen else "")]
        too_old = decision_receipts.c.at < change.now - fixed_age_limit(decision_receipts)
        connection.execute(delete(decision_receipts).where(too_old))
        connection.execute(insert(decision_receipts).values(id=key, at=change.now, said=said))
        return said
