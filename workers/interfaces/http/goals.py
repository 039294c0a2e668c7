"""The queue of goals for agents."""

import asyncio
import time
from datetime import timedelta
from typing import Annotated, Self

from fastapi import APIRouter, Query
from pydantic import BaseModel, BeforeValidator, Field, model_validator
from sqlalchemy import Connection
from starlette.concurrency import run_in_threadpool

from hotwash.envelope import warnings_about
from hotwash.experience import OptionalName, ProjectName
from hotwash.fields import ONE_OR_MANY, Lenient, Name, Names
from hotwash.goals import (
    DEFAULT_CLAIM_MINUTES,
    MAX_CLAIM_MINUTES,
    MAX_GOALS_ADDED,
    MAX_WAIT_SECONDS,
    FiledGoal,
    GoalToAdd,
)
from hotwash.messages import DEFAULT_NAME
from hotwash.redaction import redact_json
from workers.delivery.tables import messages
from workers.goals import queue
from workers.goals.adding import add_goals
from workers.goals.tables import QUARANTINED, QUEUED
from workers.interfaces.http.access import AGENT, OPERATOR, allow
from workers.interfaces.http.context import (
    Agent,
    Filter,
    Namespace,
    Page,
    Project,
    Reader,
    TheBackend,
    TheCaller,
    changing,
)
from workers.spark.goal_decisions import GoalAction, decide_on_goal
from workers.store import clock

router = APIRouter(tags=["goals"])

_POLL_SECONDS = 0.05
GoalsToAdd = Annotated[list[GoalToAdd], Field(max_length=MAX_GOALS_ADDED), BeforeValidator(redact_json), ONE_OR_MANY]


class Claim(BaseModel):
    id: Name | None = None
    minutes: Annotated[float, Field(gt=0, le=MAX_CLAIM_MINUTES)] = DEFAULT_CLAIM_MINUTES
    project: OptionalName = None
    wait: Annotated[float, Field(ge=0, le=MAX_WAIT_SECONDS)] = 0
    """With nothing ready, wait so many seconds at most for this agent's reports to be read, as they may open a goal."""


class Release(BaseModel):
    id: Name
    handoff_to: Name | None = None


class Addition(Lenient):
    """A request to add work. An unknown field refuses it, as a misspelt `blocked_by` would let a step run too soon."""

    @model_validator(mode="after")
    def _refuse_unknown_fields(self) -> Self:
        if unknown := next(warnings_about(self, fate="is refused, and nothing was added"), None):
            raise ValueError(unknown)
        return self


class NewGoals(Addition):
    goals: GoalsToAdd
    aspiration_id: Name | None = None
    project: ProjectName = None


class Chosen(BaseModel):
    ids: Annotated[Names, Field(max_length=MAX_GOALS_ADDED)]


@router.get("/goals", dependencies=[allow(AGENT)])
def list_goals(
    connection: Reader,
    page: Page,
    caller: TheCaller,
    namespace: Namespace = DEFAULT_NAME,
    agent: Filter = None,
    closed: bool = False,
    ready: bool = False,
    project: Project = None,
    aspiration_id: Filter = None,
) -> list[FiledGoal]:
    """List filed goals, the most pressing first: with an agent those it may see, with a project those offered there.

    With `ready`, only those that a claim could take now.
    """
    wanted = {"agent": agent, "project": project, "aspiration_id": aspiration_id}
    statuses = None if closed else QUEUED
    return queue.list_goals(
        connection,
        namespace,
        now=clock.now(),
        statuses=statuses,
        ready=ready,
        **wanted,
        quarantined_too=caller.role == "operator",
        page=page,
    )


@router.get("/goal", dependencies=[allow(AGENT)])
def show_goal(
    connection: Reader,
    caller: TheCaller,
    name: Annotated[Name, Query(alias="id")],
    namespace: Namespace = DEFAULT_NAME,
    agent: Filter = None,
) -> FiledGoal:
    """Show one goal. A quarantined one needs an operator's token."""
    [goal] = queue.show_goals(connection, namespace, [name], now=clock.now(), agent=agent)
    if goal.status == QUARANTINED:
        caller.require_access(OPERATOR)
    return goal


@router.post("/goals", dependencies=[allow(AGENT)])
def add(
    new: NewGoals, backend: TheBackend, namespace: Namespace = DEFAULT_NAME, agent: Agent = DEFAULT_NAME
) -> list[FiledGoal]:
    """Add goals, all or none, and return them in the same order. One that is already there is returned as it is."""
    with changing(backend, namespace) as change:
        names = add_goals(change, new.goals, agent=agent, aspiration_id=new.aspiration_id, project=new.project)
        return queue.show_goals(change.connection, namespace, names, now=change.now)


@router.post("/goals/claim", dependencies=[allow(AGENT)])
async def claim_goal(
    claim: Claim, backend: TheBackend, namespace: Namespace = DEFAULT_NAME, agent: Agent = DEFAULT_NAME
) -> list[FiledGoal]:
    """Claim a goal, and return it in a list. The list is empty when no id was given and nothing is ready."""

    def take() -> tuple[FiledGoal | None, bool]:
        with changing(backend, namespace) as change:
            lasts = timedelta(minutes=claim.minutes)
            # Looking first leaves no moment in which a report is read unnoticed.
            may_change = claim.wait > 0 and is_being_read(change.connection)
            return queue.claim(change, claim.id, agent=agent, lasts=lasts, project=claim.project), may_change

    def is_being_read(connection: Connection) -> bool:
        return queue.has_unread_report(connection, namespace, messages.c.agent == agent)

    def is_still_being_read() -> bool:
        with backend.store.read() as connection:
            return is_being_read(connection)

    give_up_at = time.monotonic() + claim.wait
    claimed, may_change = await run_in_threadpool(take)
    if claimed is None and may_change:
        while time.monotonic() < give_up_at and await run_in_threadpool(is_still_being_read):
            await asyncio.sleep(_POLL_SECONDS)
        claimed, _ = await run_in_threadpool(take)
    return [claimed] if claimed else []


@router.post("/goals/release", dependencies=[allow(AGENT)])
def release_goal(
    release: Release, backend: TheBackend, namespace: Namespace = DEFAULT_NAME, agent: Agent = DEFAULT_NAME
) -> list[FiledGoal]:
    """Give a goal back, or hand it to another agent."""
    with changing(backend, namespace) as change:
        return [queue.release(change, release.id, agent=agent, handoff_to=release.handoff_to)]


@router.post("/goals/decide/{action}", dependencies=[allow(OPERATOR)])
def decide(
    action: GoalAction, chosen: Chosen, backend: TheBackend, namespace: Namespace = DEFAULT_NAME
) -> list[FiledGoal]:
    """Approve, reopen or drop goals, all or none."""
    with changing(backend, namespace) as change:
        for name in chosen.ids:
            decide_on_goal(change, backend.settings, name, action)
        return queue.show_goals(change.connection, namespace, chosen.ids, now=change.now)
