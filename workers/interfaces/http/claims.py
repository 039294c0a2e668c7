"""Routes for research claims. A refusal also has an `error_type`."""

from typing import Annotated

from fastapi import APIRouter, Query

from hotwash.claims import ResearchClaims, SavedClaim
from hotwash.errors import InvalidMessage
from hotwash.messages import DEFAULT_NAME
from workers.claims import register
from workers.claims.requests import AnyCaseLevel, ClaimQuery, ClaimUpdate, Extension
from workers.interfaces.http.access import AGENT, allow
from workers.interfaces.http.context import Agent, Filter, Namespace, Reader, TheBackend, changing
from workers.store import clock

router = APIRouter(prefix="/claims", tags=["claims"])


@router.get("", dependencies=[allow(AGENT)])
def get_claims(
    connection: Reader,
    subject: Filter = None,
    company: Filter = None,
    name: Annotated[Filter, Query(alias="id")] = None,
    confidence: Annotated[AnyCaseLevel | None, Query()] = None,
    topic: Filter = None,
    include_expired: bool = False,
    namespace: Namespace = DEFAULT_NAME,
) -> ResearchClaims:
    """Return what is known about a subject. `company` is another name for `subject`."""
    if not (subject := subject or company):
        raise InvalidMessage("subject is required")
    query = ClaimQuery(subject=subject, id=name, confidence=confidence, topic=topic, include_expired=include_expired)
    return register.get_claims(connection, namespace, query, now=clock.now())


@router.post("", dependencies=[allow(AGENT)])
def save_claim(
    given: ClaimUpdate, backend: TheBackend, namespace: Namespace = DEFAULT_NAME, agent: Agent = DEFAULT_NAME
) -> SavedClaim:
    """Create a research claim, or add evidence to one."""
    with changing(backend, namespace) as change:
        return register.save_claim(change, given, agent=agent)


@router.post("/extend", dependencies=[allow(AGENT)])
def extend_claim(given: Extension, backend: TheBackend, namespace: Namespace = DEFAULT_NAME) -> SavedClaim:
    """Renew a research claim with no new evidence."""
    with changing(backend, namespace) as change:
        return register.extend_claim(change, given)
