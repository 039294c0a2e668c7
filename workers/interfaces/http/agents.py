"""Routes for agents' records. A name goes in the query, as it may hold a slash."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field

from hotwash.messages import DEFAULT_NAME, Routine
from hotwash.standing import Standing
from workers.activity.routines import list_routines
from workers.admin.standing import standing_of
from workers.agents import profiles
from workers.agents.journal import read_journal
from workers.agents.responses import AgentReport, JournalEntry, PurposeVersion, Stage
from workers.interfaces.http.access import AGENT, OPERATOR, allow
from workers.interfaces.http.context import (
    After,
    Agent,
    Filter,
    Limit,
    Namespace,
    Offset,
    Page,
    Project,
    Reader,
    TheBackend,
    changing,
)
from workers.store import clock

router = APIRouter(prefix="/agents", tags=["agents"])


class NewStage(BaseModel):
    """The stage that an operator gives an agent."""

    stage: Stage | None
    """The stage to set. Null lets the agent's record decide again."""


class Rollback(BaseModel):
    """The version of a purpose to restore, by default the one before the current."""

    version: Annotated[int, Field(ge=0, lt=2**31)] | None = None


@router.get("", dependencies=[allow(AGENT)])
def list_agents(
    connection: Reader, page: Page, namespace: Namespace = DEFAULT_NAME, agent: Filter = None
) -> list[AgentReport]:
    """List the agents, each with its record and stage."""
    names = profiles.agent_names(connection, namespace, only=agent, page=page)
    return profiles.profiles_of(connection, namespace, names)


@router.get("/standing", dependencies=[allow(AGENT)])
def standing(
    connection: Reader,
    namespace: Namespace = DEFAULT_NAME,
    agent: Agent = DEFAULT_NAME,
    project: Project = None,
    notices_after: After = 0,
) -> Standing:
    """Say where an agent stands: its purpose and record, what waits for it, and the questions that it can answer."""
    return standing_of(connection, namespace, agent, now=clock.now(), project=project, notices_after=notices_after)


@router.get("/journal", dependencies=[allow(AGENT)])
def journal(
    connection: Reader,
    namespace: Namespace = DEFAULT_NAME,
    agent: Agent = DEFAULT_NAME,
    evolution: bool = False,
    offset: Offset = 0,
    limit: Limit = 50,
) -> list[JournalEntry]:
    """List the latest lines of an agent's journal, the oldest of them first. `offset` counts back from the latest."""
    return read_journal(connection, namespace, agent, evolution=evolution, offset=offset, limit=limit)


@router.get("/purposes", dependencies=[allow(AGENT)])
def purposes(
    connection: Reader, page: Page, namespace: Namespace = DEFAULT_NAME, agent: Agent = DEFAULT_NAME
) -> list[PurposeVersion]:
    """List each version of the agent's description of itself, the latest first."""
    return profiles.purpose_versions(connection, namespace, agent, page=page)


@router.get("/routines", dependencies=[allow(AGENT)])
def routines(connection: Reader, namespace: Namespace = DEFAULT_NAME, agent: Agent = DEFAULT_NAME) -> list[Routine]:
    """List an agent's routines, with the changes that an operator has approved."""
    return list_routines(connection, namespace, agent)


@router.post("/stage", dependencies=[allow(OPERATOR)])
def set_stage(
    new: NewStage, backend: TheBackend, namespace: Namespace = DEFAULT_NAME, agent: Agent = DEFAULT_NAME
) -> AgentReport:
    """Set an agent's stage, or let its record decide again."""
    with changing(backend, namespace) as change:
        profiles.set_stage(change, agent, new.stage)
        return profiles.profile(change.connection, namespace, agent)


@router.post("/rollback", dependencies=[allow(OPERATOR)])
def roll_back(
    to: Rollback, backend: TheBackend, namespace: Namespace = DEFAULT_NAME, agent: Agent = DEFAULT_NAME
) -> AgentReport:
    """Restore an earlier version of an agent's description of itself."""
    with changing(backend, namespace) as change:
        profiles.roll_back_purpose(change, agent, to.version)
        return profiles.profile(change.connection, namespace, agent)
