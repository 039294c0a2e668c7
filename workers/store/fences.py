"""What the rest of the service needs to know of a fence, which marks a namespace during an import or a forget."""

from typing import Any

from sqlalchemy import Connection, bindparam, insert, select

from hotwash.errors import ServiceUnavailable
from workers.store.schema import fence_notes, namespaces

IMPORT, FORGET, LESSONS_IMPORT = "import", "forget", "lessons import"
"""The work that a fence can be for, each named as its command."""
_FENCED_FOR = select(namespaces.c.fenced_for).where(namespaces.c.name == bindparam("namespace"))
_HIDDEN_FOR = _FENCED_FOR.where(namespaces.c.is_hidden)
_FENCED = select(namespaces.c.name, namespaces.c.fenced_for).where(namespaces.c.fenced_for.is_not(None))


class Fenced(ServiceUnavailable):
    """A namespace cannot be used until its import or forget has ended."""

    def __init__(self, namespace: str, work: str) -> None:
        super().__init__(namespace, work)
        self.errno = None  # As an OSError, it takes the first of two arguments for one.

    def __str__(self) -> str:
        namespace, work = self.args
        return f"Namespace '{namespace}' has an unfinished {work}. Try again when `hotwash status` no longer shows it."


def fenced(connection: Connection) -> dict[str, str]:
    """Return the namespaces that have a fence, each with the work that it is for."""
    return {row.name: row.fenced_for for row in connection.execute(_FENCED)}


def fenced_for(connection: Connection, namespace: str) -> str | None:
    """Return the work that a namespace has a fence for, if it has one."""
    work: str | None = connection.scalar(_FENCED_FOR, {"namespace": namespace})
    return work


def hidden_for(connection: Connection, namespace: str) -> str | None:
    """Return the work that has left a namespace half written, if any has. Nothing in it may then be shown."""
    work: str | None = connection.scalar(_HIDDEN_FOR, {"namespace": namespace})
    return work


def require_shown(connection: Connection, namespace: str) -> None:
    """Raise `Fenced` if a namespace is half written."""
    if work := hidden_for(connection, namespace):
        raise Fenced(namespace, work)


def add_note(connection: Connection, namespace: str, **note: Any) -> None:
    """Keep something that it would take to finish or undo a namespace's fenced work."""
    connection.execute(insert(fence_notes), {"namespace": namespace, "note": note})
