"""Reflection, its ledger, proposals and micro-approvals."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from hotwash.fields import Name, Text, choice
from hotwash.messages import DEFAULT_NAME
from workers.interfaces.http.access import AGENT, OPERATOR, allow
from workers.interfaces.http.context import (
    PAGE_SIZE,
    Agent,
    Filter,
    Limit,
    Namespace,
    Offset,
    Page,
    Reader,
    RecordId,
    TheBackend,
    TheRecaller,
    changing,
)
from workers.judgement.embeddings import embedding_model
from workers.reflect.ledger.ledger import alive_patterns
from workers.reflect.proposals import micro_approvals, proposals
from workers.reflect.proposals.submit import prepare
from workers.reflect.responses import Action, LedgerPattern, Proposal, ProposalStatus, ReflectionCounters, Run
from workers.reflect.run import requests, runs
from workers.store import clock
from workers.store.paging import Window

router = APIRouter(tags=["reflect"])


class NewRun(BaseModel):
    quick: bool = False


class DecisionBody(BaseModel):
    note: Annotated[Text, Field(max_length=4000)] | None = None
    session_id: Name | None = None
    """The session in which it is accepted, which its success signal leaves out."""


class Answer(BaseModel):
    id: Name | None = None
    """The question's id. It may be left out while only one is pending."""
    answer: Annotated[Literal["yes", "no"], choice("yes", "no")]


@router.post("/reflections", dependencies=[allow(AGENT)], status_code=202)
def reflect(new: NewRun, backend: TheBackend, namespace: Namespace = DEFAULT_NAME, agent: Filter = None) -> list[Run]:
    """Queue a run for the agent, or for each. One that has published no activity gets none."""
    with changing(backend, namespace) as change:
        return runs.request(change, agent, quick=new.quick)


@router.get("/reflections", dependencies=[allow(AGENT)])
def list_runs(
    connection: Reader, namespace: Namespace = DEFAULT_NAME, agent: Filter = None, offset: Offset = 0, limit: Limit = 50
) -> list[Run]:
    """List reflection runs, the latest first."""
    latest = runs.latest(connection, namespace, agent=agent, page=Window(offset, limit))
    return [runs.with_its_jobs(connection, it) for it in latest]


@router.get("/reflections/counters", dependencies=[allow(AGENT)])
def counters(
    connection: Reader, page: Page, namespace: Namespace = DEFAULT_NAME, agent: Filter = None
) -> list[ReflectionCounters]:
    """Show each agent's counts of reflection runs and verdicts."""
    states = runs.load_states(connection, namespace, agent=agent, page=page)
    return [runs.describe_counters(connection, it, now=clock.now()) for it in states]


@router.get("/reflections/ledger", dependencies=[allow(AGENT)])
def read_ledger(
    connection: Reader, page: Page, namespace: Namespace = DEFAULT_NAME, agent: Filter = None
) -> list[LedgerPattern]:
    """List the patterns that are alive, as of each agent's latest run."""
    return alive_patterns(connection, namespace, agent=agent, now=clock.now(), page=page)


@router.get("/reflections/{run_id}", dependencies=[allow(AGENT)])
def show_run(run_id: RecordId, connection: Reader, namespace: Namespace = DEFAULT_NAME) -> Run:
    """Show one reflection run."""
    return runs.with_its_jobs(connection, runs.find(connection, namespace, run_id))


@router.get("/proposals", dependencies=[allow(AGENT)])
def list_proposals(
    connection: Reader,
    namespace: Namespace = DEFAULT_NAME,
    agent: Filter = None,
    status: Annotated[ProposalStatus | None, Query()] = None,
    after: Filter = None,
    limit: Limit = PAGE_SIZE,
) -> list[Proposal]:
    """List proposals and micro-approvals, the oldest first."""
    found = proposals.load(connection, namespace, agent=agent, status=status, after=after, limit=limit)
    return list(map(proposals.as_report, found))


@router.post("/proposals", dependencies=[allow(OPERATOR)], status_code=201)
def create_proposal(
    new: requests.NewProposal,
    backend: TheBackend,
    recaller: TheRecaller,
    namespace: Namespace = DEFAULT_NAME,
    agent: Agent = DEFAULT_NAME,
) -> Proposal:
    """Add a proposal of your own."""
    embedder = embedding_model(backend.settings.embedding_model).get()
    prepared = prepare(new.as_candidate(), namespace, agent, recaller, embedder)
    with changing(backend, namespace) as change:
        return proposals.as_report(requests.create(change, agent, prepared, zone=backend.settings.zone))


@router.get("/proposals/{name}", dependencies=[allow(AGENT)])
def show_proposal(name: Name, connection: Reader, namespace: Namespace = DEFAULT_NAME) -> Proposal:
    """Show a proposal or a micro-approval."""
    return proposals.as_report(proposals.find(connection, namespace, name))


@router.post("/proposals/{name}/{action}", dependencies=[allow(OPERATOR)])
def decide(
    name: Name,
    action: Action,
    backend: TheBackend,
    given: DecisionBody | None = None,
    namespace: Namespace = DEFAULT_NAME,
) -> Proposal:
    """Accept, defer, dismiss or resolve a proposal."""
    note, session = (given.note, given.session_id) if given else (None, None)
    with changing(backend, namespace) as change:
        return proposals.as_report(micro_approvals.act(change, name, action, note=note, session=session))


@router.post("/answers", dependencies=[allow(OPERATOR)])
def answer(given: Answer, backend: TheBackend, namespace: Namespace = DEFAULT_NAME, agent: Filter = None) -> Proposal:
    """Answer a micro-approval with yes or no."""
    with changing(backend, namespace) as change:
        row = (
            proposals.find(change.connection, namespace, given.id)
            if given.id
            else micro_approvals.only_pending(change, agent)
        )
        return proposals.as_report(micro_approvals.answer(change, row, yes=given.answer == "yes"))
