"""Look up the fixes that a project knows."""

from collections.abc import Collection
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import BindParameter, Connection, Select, bindparam, select

from workers.judgement.words import digest
from workers.lessons.fixes.errors import Error
from workers.lessons.fixes.record import Exposure
from workers.lessons.fixes.repairs import Kind, Repair
from workers.lessons.tables import fixes, lessons

_KEY_LENGTH = 32
# Of more fixes than this for one goal or one call, the newest are read.
_MAX_READ = 200


class KnownFix(NamedTuple):
    """A fix's own row, with what matters of its lesson."""

    lesson_id: int
    signature: str
    ending: str
    setting: str
    stored_repair: dict[str, Any]
    worked: int
    failed: int
    failed_in_a_row: int
    calls: int
    failures: int
    name: str
    text_key: str
    status: str
    project: str | None
    support: int
    text: str
    last_seen_at: datetime

    @property
    def repair(self) -> Repair:
        """The change that it advises."""
        return Repair(**{**self.stored_repair, "kind": Kind(self.stored_repair["kind"])})

    @property
    def error(self) -> Error:
        """The error that it is for, as far as errors are compared."""
        return Error(self.signature, self.ending, quote="")

    @property
    def exposure(self) -> Exposure:
        """How many calls were made without it, and how many of those failed."""
        return Exposure(self.calls, self.failures)


def key_of(text: str) -> str:
    """Return the digest under which a signature or an action is stored and looked up."""
    return digest(text)[:_KEY_LENGTH]


_KNOWN = (
    select(
        *fixes.c["lesson_id", "signature", "ending", "setting", "repair", "worked", "failed", "failed_in_a_row"],
        *fixes.c["calls", "failures"],
        *lessons.c["name", "text_key", "status", "project", "support", "text", "last_seen_at"],
    )
    .join_from(fixes, lessons)
    .where(fixes.c.namespace == bindparam("namespace"))
    .order_by(fixes.c.lesson_id.desc())
    .limit(_MAX_READ)
)
_KEYS: BindParameter[Any] = bindparam("keys", expanding=True)
_IN_PROJECT = (lessons.c.project == bindparam("project")) | lessons.c.project.is_(None)
_BY_ERROR = _KNOWN.where(fixes.c.signature_key.in_(_KEYS) | fixes.c.ending_key.in_(_KEYS))
_BY_ACTION = _KNOWN.where(fixes.c.action_key.in_(_KEYS))
_BY_ERROR_IN_PROJECT, _BY_ACTION_IN_PROJECT = _BY_ERROR.where(_IN_PROJECT), _BY_ACTION.where(_IN_PROJECT)
_RECURRING = _KNOWN.where(_IN_PROJECT, fixes.c.failures * 2 >= fixes.c.calls, lessons.c.support > 1)
_BY_ID = _KNOWN.where(fixes.c.lesson_id.in_(_KEYS))


def _read(connection: Connection, statement: Select[Any], **values: object) -> list[KnownFix]:
    return [KnownFix._make(row) for row in connection.execute(statement, values)]


def for_errors(
    connection: Connection, namespace: str, project: str | None, errors: Collection[Error]
) -> list[KnownFix]:
    """Return the fixes for any of these errors, whatever their status. With no project, every project's count."""
    if not errors:
        return []
    keys = list({key_of(text) for it in errors for text in (it.signature, it.ending)})
    found = _read(
        connection, _BY_ERROR_IN_PROJECT if project else _BY_ERROR, namespace=namespace, project=project, keys=keys
    )
    return [fix for fix in found if any(it.is_like(fix.error) for it in errors)]


def for_actions(
    connection: Connection, namespace: str, project: str | None, actions: Collection[str]
) -> list[KnownFix]:
    """Return the fixes that were learned for any of these actions."""
    statement, keys = _BY_ACTION_IN_PROJECT if project else _BY_ACTION, list(map(key_of, actions))
    return _read(connection, statement, namespace=namespace, project=project, keys=keys) if keys else []


def near_a_warning(connection: Connection, namespace: str, project: str | None) -> list[KnownFix]:
    """Return the fixes whose calls fail so often that each further call has to be counted."""
    return _read(connection, _RECURRING, namespace=namespace, project=project)


def with_ids(connection: Connection, namespace: str, lesson_ids: Collection[int]) -> list[KnownFix]:
    """Return the fixes of these lessons."""
    return _read(connection, _BY_ID, namespace=namespace, keys=list(lesson_ids)) if lesson_ids else []
