"""Routes for aspirations. A name goes in the query or the body, as it may hold a slash."""

from typing import Annotated, ClassVar

from fastapi import APIRouter, Query
from pydantic import AfterValidator, BaseModel, Field
from sqlalchemy import Connection

from hotwash.experience import ProjectName
from hotwash.fields import DEFAULT_CATEGORY, Category, Name, Text
from hotwash.goals import AspirationDetail, AspirationReport
from hotwash.messages import DEFAULT_NAME
from hotwash.redaction import redact
from workers.goals import aspirations, queue
from workers.goals.records import as_title
from workers.goals.starting import add_aspiration
from workers.goals.tables import QUARANTINED
from workers.interfaces.http.access import AGENT, allow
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
from workers.interfaces.http.goals import Addition, GoalsToAdd
from workers.judgement.embeddings import embedding_model
from workers.judgement.meaning import Meaning
from workers.store import clock

router = APIRouter(tags=["aspirations"])

Masked = Annotated[Text, AfterValidator(redact)]


class NewAspiration(Addition):
    _other_names: ClassVar = {"steps": "goals", "description": "motivation"}

    title: Masked
    motivation: Masked | None = None
    category: Category = DEFAULT_CATEGORY
    project: ProjectName = None
    goals: GoalsToAdd = Field(default_factory=list)
    """Its steps. With none, it gets a goal to plan it."""


class Named(BaseModel):
    id: Name


def _detail(connection: Connection, namespace: str, name: str, agent: str | None) -> AspirationDetail:
    aspirations.find_aspiration(connection, namespace, name)
    [report] = aspirations.list_aspirations(connection, namespace, closed_too=True, name=name)
    its = queue.list_goals(connection, namespace, now=clock.now(), agent=agent, aspiration_id=name, statuses=None)
    return AspirationDetail(**dict(report), goals=sorted(its, key=lambda it: (len(it.id), it.id)))


@router.get("/aspirations", dependencies=[allow(AGENT)])
def list_aspirations(
    connection: Reader,
    page: Page,
    namespace: Namespace = DEFAULT_NAME,
    closed: bool = False,
    project: Project = None,
    proposed_by: Filter = None,
) -> list[AspirationReport]:
    """List the active aspirations with their progress, and with `closed` the completed and dropped ones too."""
    return aspirations.list_aspirations(
        connection, namespace, project=project, agent=proposed_by, closed_too=closed, page=page
    )


@router.get("/aspiration", dependencies=[allow(AGENT)])
def show_aspiration(
    connection: Reader,
    caller: TheCaller,
    name: Annotated[Name, Query(alias="id")],
    namespace: Namespace = DEFAULT_NAME,
    agent: Filter = None,
) -> AspirationDetail:
    """Show an aspiration with its goals: with an agent, those that it may see."""
    detail = _detail(connection, namespace, name, agent)
    shown = [it for it in detail.goals if caller.role == "operator" or it.status != QUARANTINED]
    return detail.model_copy(update={"goals": shown})


@router.post("/aspirations", dependencies=[allow(AGENT)])
def add(
    new: NewAspiration, backend: TheBackend, namespace: Namespace = DEFAULT_NAME, agent: Agent = DEFAULT_NAME
) -> AspirationDetail:
    """Start an aspiration. An active one with the same title is returned, with any new goals added to it."""
    title = Meaning.of(as_title(new.title), embedding_model(backend.settings.embedding_model).get())
    about = {"motivation": new.motivation or "", "category": new.category, "agent": agent}
    with changing(backend, namespace) as change:
        name = add_aspiration(change, title, new.goals, **about, project=new.project)
        return _detail(change.connection, namespace, name, agent)


@router.post("/aspirations/drop", dependencies=[allow(AGENT)])
def drop(
    named: Named, backend: TheBackend, namespace: Namespace = DEFAULT_NAME, agent: Agent = DEFAULT_NAME
) -> AspirationDetail:
    """Drop an aspiration with its unfinished goals."""
    with changing(backend, namespace) as change:
        aspirations.drop(change, named.id)
        return _detail(change.connection, namespace, named.id, agent)
