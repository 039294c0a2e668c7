"""Pairs of lessons that an operator has said both stand. No later comparison merges them or sets them at odds."""

from collections.abc import Iterable

from sqlalchemy import delete, select

from workers.lessons.tables import kept_apart
from workers.store.sql import upsert
from workers.store.transactions import Change


def _row(one_id: int, another_id: int) -> dict[str, int]:
    return {"lesson_id": min(one_id, another_id), "other_id": max(one_id, another_id)}


def keep_apart(change: Change, lesson_id: int, other_ids: Iterable[int]) -> None:
    """Record that a lesson stands beside each of these others."""
    if rows := [_row(lesson_id, it) for it in other_ids if it != lesson_id]:
        change.connection.execute(upsert(change.connection, kept_apart).on_conflict_do_nothing(), rows)


def are_kept_apart(change: Change, one_id: int, another_id: int) -> bool:
    """Whether an operator has said that both of two lessons stand."""
    return change.connection.execute(select(kept_apart).filter_by(**_row(one_id, another_id))).first() is not None


def let_meet_again(change: Change, lesson_id: int) -> None:
    """Drop a lesson's pairs, as the operator's word was about words that it no longer has."""
    is_its_pair = (kept_apart.c.lesson_id == lesson_id) | (kept_apart.c.other_id == lesson_id)
    change.connection.execute(delete(kept_apart).where(is_its_pair))
