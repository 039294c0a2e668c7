"""The only way to change a stored hypothesis."""

from typing import Any

from sqlalchemy import update

from workers.hypotheses.rows import HypothesisRow, ScoredRow
from workers.hypotheses.rules.stages import Stage, may_move
from workers.hypotheses.tables import hypotheses
from workers.store.rows import first_of
from workers.store.transactions import Change


class IllegalTransition(Exception):
    """A hypothesis may not make this move, or is no longer where the caller read it."""


def amend(change: Change, row: HypothesisRow | ScoredRow, **values: Any) -> None:
    """Change columns of a hypothesis other than its stage and outcome. It writes only what differs."""
    if changed := {name: value for name, value in values.items() if getattr(row, name) != value}:
        change.connection.execute(update(hypotheses).where(hypotheses.c.id == row.id), changed)


def move(change: Change, row: HypothesisRow, to: Stage, outcome: str | None = None, **values: Any) -> HypothesisRow:
    """Move a hypothesis to a stage, and return its new row. An outcome closes it. Raises `IllegalTransition`."""
    unmoved = update(hypotheses).where(
        hypotheses.c.id == row.id, hypotheses.c.stage + "" == row.stage, hypotheses.c.outcome.is_(None)
    )
    closing = {"closed_at": change.now, "waits_for": None} if outcome else {}
    values |= {"stage": to, "outcome": outcome, **closing}
    moved = None
    if may_move(row.stage, to, outcome):
        moved = first_of(HypothesisRow, change.connection.execute(unmoved.returning(hypotheses), values))
    if moved is None:
        raise IllegalTransition(f"{row.name} cannot go from {row.stage} to {to}, with the outcome {outcome}")
    return moved
