"""What an agent waits on: recall, check and remedy. They read the request directly, as each dependency costs time."""

from fastapi import APIRouter, Request

from hotwash.briefing import ActionCheck, Briefing, CheckRequest, RecallRequest, Remedy, RemedyRequest
from hotwash.messages import DEFAULT_NAME
from workers.interfaces.http.access import AGENT, allow
from workers.interfaces.http.at_once import at_once
from workers.interfaces.http.context import Namespace, in_namespace
from workers.lessons.fixes import advice
from workers.lessons.recall.recaller import Recaller

router = APIRouter(tags=["lessons"])


@router.post("/recall", dependencies=[allow(AGENT)])
async def recall(request: RecallRequest, http: Request, namespace: Namespace = DEFAULT_NAME) -> Briefing:
    """Return the few lessons that apply to a task; none when none does."""
    recaller: Recaller = http.app.state.recaller
    return await at_once(recaller.recall, in_namespace(request, namespace, http.user))


@router.post("/check", dependencies=[allow(AGENT)])
async def check(request: CheckRequest, http: Request, namespace: Namespace = DEFAULT_NAME) -> ActionCheck:
    """Check an action against the guardrails. It uses no language model."""
    recaller: Recaller = http.app.state.recaller
    return await at_once(recaller.check, in_namespace(request, namespace, http.user))


@router.post("/remedy", dependencies=[allow(AGENT)])
async def remedy(request: RemedyRequest, http: Request, namespace: Namespace = DEFAULT_NAME) -> Remedy:
    """Return what fixed the same error in earlier runs; nothing where none did."""
    state = http.app.state
    return await at_once(
        advice.remedy, state.backend.store, state.recaller.receipts, in_namespace(request, namespace, http.user)
    )
