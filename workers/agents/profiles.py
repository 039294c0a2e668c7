"""What is known of each agent: its record, its stage, its description of itself and its alignment."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Text, bindparam, delete, insert, select

from hotwash.errors import NotFound, Refused
from hotwash.messages import AgentDescribed, GoalCompleted
from workers.activity.routines import describe_routines
from workers.agents import stages
from workers.agents.journal import JournalLine, write_journal
from workers.agents.responses import AgentReport, PurposeVersion, Stage
from workers.agents.tables import agents, alignment_checks, purposes
from workers.knowledge import tree
from workers.knowledge.records import records_by_agent
from workers.knowledge.tree import TrackRecord
from workers.store.paging import WHOLE, Window
from workers.store.sql import in_pages, upsert
from workers.store.transactions import Change

MISALIGNED_STREAK = 3
OPERATOR = "operator"
_NAMES = bindparam("names", type_=Text, expanding=True)
_ITS_PURPOSE = (
    select(purposes).filter_by(namespace=agents.c.namespace, agent=agents.c.name).order_by(purposes.c.version.desc())
).limit(1)
_WITH_PURPOSES = select(
    agents,
    _ITS_PURPOSE.with_only_columns(purposes.c.text).scalar_subquery().label("purpose"),
    _ITS_PURPOSE.with_only_columns(purposes.c.version).scalar_subquery().label("purpose_version"),
).where(agents.c.namespace == bindparam("namespace"), agents.c.name.in_(_NAMES))
_LATEST_CHECKS = (
    select(*alignment_checks.c["agent", "aligned"])
    .where(alignment_checks.c.namespace == bindparam("namespace"), alignment_checks.c.agent.in_(_NAMES))
    .order_by(alignment_checks.c.at.desc(), alignment_checks.c.message_id.desc())
)


def _upsert(change: Change, name: str, fields: dict[str, object]) -> None:
    statement = upsert(change.connection, agents).values(namespace=change.namespace, name=name, **fields)
    change.connection.execute(
        statement.on_conflict_do_update(index_elements=["namespace", "name"], set_=fields or {"name": name})
    )


def register(change: Change, name: str) -> None:
    """Give an agent a row, unless it has one."""
    _upsert(change, name, {})


def count_goals(change: Change, goals: Sequence[GoalCompleted]) -> None:
    """Add these goals to each agent's counts of goals and of those that it completed. Uncertain ones don't count."""
    judged = Counter(goal.agent for goal in goals if goal.status != "uncertain")
    completed = Counter(goal.agent for goal in goals if goal.status == "completed")
    rows = [
        {"namespace": change.namespace, "name": name, "goals": judged[name], "completed": completed[name]}
        for name in dict.fromkeys(goal.agent for goal in goals)
    ]
    if rows:
        statement = upsert(change.connection, agents)
        added = {key: agents.c[key] + statement.excluded[key] for key in ("goals", "completed")}
        change.connection.execute(
            statement.on_conflict_do_update(index_elements=["namespace", "name"], set_=added), rows
        )


def profile(connection: Connection, namespace: str, name: str) -> AgentReport:
    """Describe an agent: its record, stage, purpose and skills. One that has not been heard of is at the start."""
    return profiles_of(connection, namespace, [name])[0]


def profiles_of(connection: Connection, namespace: str, names: Sequence[str]) -> list[AgentReport]:
    """Describe these agents, in their order, with the same few queries however many they are."""
    reports = []
    for some in in_pages(names):
        these = {"namespace": namespace, "names": some}
        rows = {row.name: row for row in connection.execute(_WITH_PURPOSES, these)}
        streaks, track_records = _streaks(connection, namespace, some), records_by_agent(connection, namespace, some)
        reports += [_report(name, rows.get(name), track_records[name], streak=streaks[name]) for name in some]
    return reports


def _report(name: str, row: Row[Any] | None, track_records: Mapping[str, TrackRecord], *, streak: int) -> AgentReport:
    goals, completed, chosen = (row.goals, row.completed, row.chosen_stage) if row else (0, 0, None)
    competence = tree.competence(tree.build_tree(track_records)) or stages.competence(goals=goals, completed=completed)
    return AgentReport(
        name=name,
        goals=goals,
        completed=completed,
        competence=round(competence, 4),
        stage=chosen or stages.curriculum_stage(goals=goals, competence=competence),
        stage_is_set=bool(chosen),
        development=stages.development(competence=competence),
        purpose=row.purpose if row else None,
        purpose_version=(row and row.purpose_version) or 0,
        program=row.program if row else None,
        skills=(row and row.skills) or [],
        misaligned_streak=streak,
    )


def self_description(connection: Connection, namespace: str, name: str) -> tuple[str | None, str | None]:
    """Return an agent's current purpose and its program, each None where it has given none."""
    row = connection.execute(_WITH_PURPOSES, {"namespace": namespace, "names": [name]}).first()
    return (row.purpose, row.program) if row else (None, None)


def installed_skills(connection: Connection, namespace: str, name: str) -> list[str]:
    """Return the skills that an agent last said it has."""
    return connection.scalar(select(agents.c.skills).filter_by(namespace=namespace, name=name)) or []


def agent_names(connection: Connection, namespace: str, *, only: str | None = None, page: Window = WHOLE) -> list[str]:
    """Return the names of a namespace's agents, sorted."""
    names = select(agents.c.name).filter_by(namespace=namespace, **({"name": only} if only else {}))
    return list(connection.scalars(page.of(names.order_by(agents.c.name))))


def set_stage(change: Change, name: str, stage: Stage | None) -> None:
    """Set an agent's stage as an operator chose, or with None let it follow the agent's record again."""
    _upsert(change, name, {"chosen_stage": stage})
    text = f"An operator set the stage to {stage or 'follow the record'}."
    write_journal(change, [JournalLine(name, None, change.now, "stage_set", text, is_evolution=True)])


def describe(change: Change, message: AgentDescribed, *, message_id: int, at: datetime) -> bool:
    """Apply an agent's description of its program, skills, routines and purpose.

    Returns False where a later description has already been applied.
    """
    this = (agents.c.namespace == change.namespace) & (agents.c.name == message.agent)
    if (change.connection.scalar(select(agents.c.described_at).where(this)) or at) > at:
        return False
    _upsert(
        change,
        message.agent,
        {"described_at": at, **message.model_dump(include={"program", "skills"}, exclude_none=True)},
    )
    if message.routines is not None:
        describe_routines(change, message.agent, message.routines)
    if message.purpose:
        revise_purpose(
            change,
            message.agent,
            message.purpose,
            reason="It described itself.",
            judged_by="agent",
            message_id=message_id,
        )
    return True


def purpose_versions(
    connection: Connection, namespace: str, agent: str, *, page: Window = WHOLE
) -> list[PurposeVersion]:
    """Return the versions of an agent's purpose, the latest first."""
    statement = select(purposes).where(purposes.c.namespace == namespace, purposes.c.agent == agent)
    return [
        PurposeVersion(**row)
        for row in connection.execute(page.of(statement.order_by(purposes.c.version.desc()))).mappings()
    ]


def revise_purpose(
    change: Change, agent: str, text: str, *, reason: str, judged_by: str, message_id: int | None
) -> int | None:
    """Store a new version of an agent's purpose, and note it in the evolution log.

    Returns the new version, or None where the text is already the current one.
    """
    current = purpose_versions(change.connection, change.namespace, agent, page=Window(limit=1))
    if current and current[0].text == text:
        return None
    version = current[0].version + 1 if current else 1
    fields = {"text": text, "reason": reason, "judged_by": judged_by, "message_id": message_id, "at": change.now}
    change.connection.execute(
        insert(purposes).values(namespace=change.namespace, agent=agent, version=version, **fields)
    )
    write_journal(
        change,
        [JournalLine(agent, message_id, change.now, "self_edit", f"Version {version}. {reason}", is_evolution=True)],
    )
    return version


def roll_back_purpose(change: Change, agent: str, version: int | None) -> None:
    """Restore the purpose of `version`, by default the one before the current. The rollback is itself a new version."""
    versions = purpose_versions(change.connection, change.namespace, agent)
    if not versions:
        raise Refused(f"Agent '{agent}' has no description of itself.")
    wanted = version if version is not None else versions[0].version - 1
    text = next((it.text for it in versions if it.version == wanted), "" if wanted == 0 else None)
    if text is None:
        raise NotFound(f"Agent '{agent}' has versions 1 to {versions[0].version}, and no version {wanted}.")
    revise_purpose(
        change,
        agent,
        text,
        reason=f"An operator rolled it back to version {wanted}.",
        judged_by=OPERATOR,
        message_id=None,
    )


def _checks_of(namespace: str, agent: str) -> ColumnElement[bool]:
    return (alignment_checks.c.namespace == namespace) & (alignment_checks.c.agent == agent)


def record_alignment(change: Change, agent: str, *, aligned: bool, message_id: int, at: datetime) -> None:
    """Store a check of whether an agent's work fits its program. An aligned one ends the misaligned streak."""
    register(change, agent)
    row = {"namespace": change.namespace, "agent": agent, "aligned": aligned, "message_id": message_id, "at": at}
    change.connection.execute(insert(alignment_checks).values(row))
    if aligned:  # Nothing before it can be part of a streak.
        change.connection.execute(
            delete(alignment_checks).where(_checks_of(change.namespace, agent), alignment_checks.c.at < at)
        )


def misaligned_streak(connection: Connection, namespace: str, agent: str) -> int:
    """Count how many of an agent's latest checks in a row were misaligned."""
    return _streaks(connection, namespace, [agent])[agent]


def _streaks(connection: Connection, namespace: str, names: list[str]) -> Counter[str]:
    """Count each agent's streak. `record_alignment` deletes what came before one, so little else is read."""
    streaks, ended = Counter[str](), set()
    for agent, aligned in connection.execute(_LATEST_CHECKS, {"namespace": namespace, "names": names}):
        if aligned:
            ended.add(agent)
        streaks[agent] += agent not in ended
    return streaks


def consume_streak(change: Change, agent: str) -> bool:
    """Clear a misaligned streak that is long enough, and return whether there was one.

    So each streak is reported once.
    """
    if misaligned_streak(change.connection, change.namespace, agent) < MISALIGNED_STREAK:
        return False
    change.connection.execute(delete(alignment_checks).where(_checks_of(change.namespace, agent)))
    return True
