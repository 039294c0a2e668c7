"""Find the namespaces in which a schedule has something to do, so that an idle one costs no job."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, Table, select, union

from workers.delivery.kinds import JobKind
from workers.settings import Settings
from workers.store import clock
from workers.store.schema import namespaces

NAMESPACE = namespaces.c.name
"""The namespace that a sign is about."""
Signs = Iterable[ColumnElement[bool]]
"""Conditions on `NAMESPACE`. One of them must hold wherever there is work. It may also hold where there is none."""
FindSigns = Callable[[Settings, datetime], Signs]

_SIGNS: dict[JobKind[Any], FindSigns] = {}


def signs_of_work(kind: JobKind[Any]) -> Callable[[FindSigns], FindSigns]:
    """Declare the signs that a scheduled job has work in a namespace. A kind with none runs in every namespace."""

    def register(find: FindSigns) -> FindSigns:
        _SIGNS[kind] = find
        return find

    return register


def has_rows(table: Table, *conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    """Build the sign that a namespace has a row of this table which meets the conditions."""
    return finds_any(select(table.c.namespace).where(*conditions), table)


def finds_any(statement: Select[*tuple[Any, ...]], table: Table) -> ColumnElement[bool]:
    """Build the sign that a query finds something among a namespace's rows of this table."""
    return statement.where(table.c.namespace == NAMESPACE).exists()


def has_other_vectors(table: Table, fingerprints: Sequence[str]) -> ColumnElement[bool]:
    """Build the sign that a namespace has a row whose `embedded_by` is none of these. It reads an index's two ends."""
    by = table.c.embedded_by
    its = select(by).where(table.c.namespace == NAMESPACE).limit(1)
    first, last = (its.order_by(order).scalar_subquery() for order in (by, by.desc()))
    return first.is_not(None) & (first.not_in(fingerprints) | last.not_in(fingerprints))


def namespaces_with_work(connection: Connection, kind: JobKind[Any], settings: Settings) -> list[str]:
    """Return the names of the namespaces in which a job of this kind may have something to do, by one query."""
    everywhere = select(NAMESPACE)
    parts = [everywhere.where(sign) for sign in _SIGNS[kind](settings, clock.now())] if kind in _SIGNS else [everywhere]
    return sorted(connection.scalars(union(*parts))) if parts else []
