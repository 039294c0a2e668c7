"""The goals that Hotwash files for agents."""

from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field

from hotwash.experience import OptionalName
from hotwash.fields import Name
from hotwash.goals import DEFAULT_CLAIM_MINUTES, MAX_CLAIM_MINUTES, FiledGoal
from hotwash.messages import DEFAULT_NAME
from workers.goals import queue
from workers.interfaces.http.access import AGENT, allow
from workers.interfaces.http.context import (
    Agent,
    Filter,
    Namespace,
    Page,
    Project,
    Reader,
    TheBackend,
    changing,
)
from workers.store import clock

router = APIRouter(tags=["goals"])


class Claim(BaseModel):
    id: Name | None = None
    minutes: Annotated[float, Field(gt=0, le=MAX_CLAIM_MINUTES)] = DEFAULT_CLAIM_MINUTES
    project: OptionalName = None


class Release(BaseModel):
    id: Name


@router.get("/goals", dependencies=[allow(AGENT)])
def list_goals(
    connection: Reader,
    page: Page,
    namespace: Namespace = DEFAULT_NAME,
    agent: Filter = None,
    closed: bool = False,
    project: Project = None,
) -> list[FiledGoal]:
    """List filed goals, the most pressing first: with an agent those it may see, with a project those offered there."""
    return page.of(
        queue.list_goals(connection, namespace, now=clock.now(), agent=agent, project=project, closed_too=closed)
    )


@router.post("/goals/claim", dependencies=[allow(AGENT)])
def claim_goal(
    claim: Claim, backend: TheBackend, namespace: Namespace = DEFAULT_NAME, agent: Agent = DEFAULT_NAME
) -> list[FiledGoal]:
    """Claim a goal, and return it in a list. The list is empty when no id was given and nothing is ready."""
    with changing(backend, namespace) as change:
        claimed = queue.claim(
            change, claim.id, agent=agent, lasts=timedelta(minutes=claim.minutes), project=claim.project
        )
    return [claimed] if claimed else []


@router.post("/goals/release", dependencies=[allow(AGENT)])
def release_goal(
    release: Release, backend: TheBackend, namespace: Namespace = DEFAULT_NAME, agent: Agent = DEFAULT_NAME
) -> list[FiledGoal]:
    with changing(backend, namespace) as change:
        return [queue.release(change, release.id, agent=agent)]
