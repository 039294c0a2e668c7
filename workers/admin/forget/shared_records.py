"""A record that another message asked for too, in the same words, passes to that message and stays."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import ColumnElement, Row, Table, select, update

from workers.admin.forget.quotes import Quotes, said_in
from workers.admin.forget.scope import BLANK, Removal
from workers.delivery.tables import messages, trail
from workers.goals.tables import aspirations, goals
from workers.hypotheses.rules.stages import OPEN_STAGES
from workers.hypotheses.tables import hypotheses
from workers.lessons.tables import patterns

_HEIRS_TRIED = 20


def pass_on_shared_records(removal: Removal) -> None:
    quotes, going = Quotes(removal.texts), removal.message_ids

    def inherit(table: Table, which: ColumnElement[bool], heir: Row[Any], *details: str, **source: object) -> None:
        """Only the gist was compared, so any detail that is not the heir's own is blanked."""
        for row in removal.change.connection.execute(select(table).where(which)).all():
            private = [name for name in details if quotes.are_in(row._mapping[name], beyond=said_in(heir.body))]
            blanks = {name: BLANK if isinstance(row._mapping[name], str) else [] for name in private}
            this = [column == row._mapping[column] for column in table.primary_key]
            removal.change.connection.execute(update(table).where(*this).values(blanks | source))

    def inherit_goals(which: ColumnElement[bool], heir: Row[Any]) -> None:
        source = {"message_id": heir.id, "discovered_by": heir.subject, "handoff_from": heir.agent}
        details = ("description", "outcomes", "category")
        inherit(goals, which & goals.c.message_id.in_(going), heir, *details, **source)

    for row, heir in _with_heirs(removal, quotes, patterns, patterns.c.first_message_id.in_(going)):
        inherit(patterns, patterns.c.id == row.id, heir, "conditions", "expected_outcome", first_message_id=heir.id)
    for row, heir in _with_heirs(removal, quotes, aspirations, aspirations.c.message_id.in_(going)):
        this = (aspirations.c.namespace == row.namespace) & (aspirations.c.name == row.name)
        inherit(aspirations, this, heir, "description", "category", message_id=heir.id)
        inherit_goals((goals.c.aspiration_id == row.name) & goals.c.title.contains(row.gist, autoescape=True), heir)
    # One that is resolved counts in its own agent's record.
    is_open = hypotheses.c.stage.in_(OPEN_STAGES) & hypotheses.c.source_goal.is_not(None)
    for row, heir in _with_heirs(removal, quotes, hypotheses, hypotheses.c.message_id.in_(going) & is_open):
        source = {"message_id": heir.id, "source_goal": heir.subject, "agent": heir.agent, "session_id": None}
        details = ("resolution_criteria", "reasoning", "premortem", "category", "adjustments")
        inherit(hypotheses, hypotheses.c.id == row.id, heir, *details, **source)
        inherit_goals(goals.c.hypothesis_id == row.name, heir)
    for row, heir in _with_heirs(removal, quotes, goals, goals.c.message_id.in_(going)):
        inherit_goals(goals.c.id == row.id, heir)


def _with_heirs(
    removal: Removal, quotes: Quotes, table: Table, condition: ColumnElement[bool]
) -> Iterator[tuple[Row[Any], Row[Any]]]:
    connection = removal.change.connection
    rows = connection.execute(select(table).where(condition, table.c.name.is_not(None))).all()
    naming = (
        select(trail.c.record_id, trail.c.message_id)
        .join(messages)
        .where(messages.c.namespace == removal.scope.namespace, ~removal.scope.its_messages)
        .where(trail.c.record_id.in_(select(table.c.name).where(condition)), trail.c.step != "goals")
    )
    named = connection.execute(naming.order_by(trail.c.id)).all() if rows else []
    for row in rows:
        others = [message_id for name, message_id in named if name == row.name][:_HEIRS_TRIED]
        wording = [row.gist, row._mapping.get("title"), row._mapping.get("claim")]
        for heir in connection.execute(select(messages).where(messages.c.id.in_(others)).order_by(messages.c.id)).all():
            if not quotes.are_in(wording, beyond=said_in(heir.body)):
                yield row, heir
                break
