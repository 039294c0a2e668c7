"""A record that another message asked for too, in the same words, passes to that message and stays."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import ColumnElement, RowMapping, Table, select, update

from workers.admin.forget.quotes import Quotes, said_in
from workers.admin.forget.removal import Removal
from workers.admin.forget.scope import BLANK
from workers.delivery.tables import messages, trail
from workers.goals.tables import aspirations, goals
from workers.hypotheses.rules.stages import OPEN_STAGES
from workers.hypotheses.tables import hypotheses
from workers.lessons.tables import patterns
from workers.store.rows import all_of, select_for

_SUCCESSORS_TRIED = 20


class _Successor(NamedTuple):
    """A message that stays, and that asked for the same record."""

    id: int
    subject: str
    agent: str
    body: str


def pass_on_shared_records(removal: Removal, going: list[int], *, said: set[str]) -> None:
    """Give each pattern, aspiration, open prediction and filed goal to another message that asked for it too."""
    sources = (patterns.c.first_message_id, aspirations.c.message_id, hypotheses.c.message_id, goals.c.message_id)
    if not any(removal.change.connection.scalar(select(it).where(it.in_(going)).limit(1)) for it in sources):
        return
    quotes = Quotes(said)

    def pass_on(
        table: Table, which: ColumnElement[bool], successor: _Successor, *details: str, **source: object
    ) -> None:
        """Name the successor as the source. Only the gist was compared, so details not its own are blanked."""
        for row in removal.change.connection.execute(select(table).where(which)).mappings().all():
            private = [name for name in details if quotes.are_in(row[name], beyond=said_in(successor.body))]
            blanks = {name: BLANK if isinstance(row[name], str) else [] for name in private}
            this = [column == row[column] for column in table.primary_key]
            removal.change.connection.execute(update(table).where(*this).values(blanks | source))

    def pass_goals_on(which: ColumnElement[bool], successor: _Successor) -> None:
        source = {"message_id": successor.id, "discovered_by": successor.subject, "handoff_from": successor.agent}
        details = ("description", "outcomes", "category")
        # A quarantined one holds its own message's finding, word for word.
        its_own = goals.c.message_id.in_(going) & goals.c.held_finding.is_(None)
        pass_on(goals, which & its_own, successor, *details, **source)

    for row, successor in _with_successors(removal, quotes, patterns, patterns.c.first_message_id.in_(going)):
        pass_on(
            patterns,
            patterns.c.id == row["id"],
            successor,
            "conditions",
            "expected_outcome",
            first_message_id=successor.id,
        )
    for row, successor in _with_successors(removal, quotes, aspirations, aspirations.c.message_id.in_(going)):
        this = (aspirations.c.namespace == row["namespace"]) & (aspirations.c.name == row["name"])
        pass_on(aspirations, this, successor, "description", "category", message_id=successor.id, agent=successor.agent)
        pass_goals_on(
            (goals.c.aspiration_id == row["name"]) & goals.c.title.contains(row["gist"], autoescape=True), successor
        )
    # One that is resolved counts in its own agent's record.
    is_open = hypotheses.c.stage.in_(OPEN_STAGES) & hypotheses.c.source_goal.is_not(None)
    for row, successor in _with_successors(removal, quotes, hypotheses, hypotheses.c.message_id.in_(going) & is_open):
        source = {
            "message_id": successor.id,
            "source_goal": successor.subject,
            "agent": successor.agent,
            "session_id": None,
        }
        details = ("resolution_criteria", "reasoning", "premortem", "category", "adjustments")
        pass_on(hypotheses, hypotheses.c.id == row["id"], successor, *details, **source)
        pass_goals_on(goals.c.hypothesis_id == row["name"], successor)
    for row, successor in _with_successors(removal, quotes, goals, goals.c.message_id.in_(going)):
        pass_goals_on(goals.c.id == row["id"], successor)


def _with_successors(
    removal: Removal, quotes: Quotes, table: Table, condition: ColumnElement[bool]
) -> Iterator[tuple[RowMapping, _Successor]]:
    """Yield each matching row, by column name as the tables differ, with the first message that can take it over."""
    connection = removal.change.connection
    rows = connection.execute(select(table).where(condition, table.c.name.is_not(None))).mappings().all()
    naming = (
        select(trail.c.record_id, trail.c.message_id)
        .join(messages)
        .where(messages.c.namespace + "" == removal.scope.namespace, ~removal.scope.its_messages)
        .where(trail.c.record_id.in_([row["name"] for row in rows]), trail.c.step != "goals")
    )
    named = connection.execute(naming.order_by(trail.c.id)).all() if rows else []
    for row in rows:
        others = [message_id for name, message_id in named if name == row["name"]][:_SUCCESSORS_TRIED]
        wording = [row["gist"], row.get("title"), row.get("claim")]
        candidates = select_for(_Successor, messages).where(messages.c.id.in_(others)).order_by(messages.c.id)
        for successor in all_of(_Successor, connection.execute(candidates)):
            if not quotes.are_in(wording, beyond=said_in(successor.body)):
                yield row, successor
                break
