"""Tokens for one namespace."""

from fastapi import APIRouter
from pydantic import BaseModel

from hotwash.fields import Name
from hotwash.messages import DEFAULT_NAME
from workers.admin import tokens
from workers.admin.responses import NewToken, Role, Token
from workers.interfaces.http.access import AGENT, SERVICE, allow
from workers.interfaces.http.callers import Caller
from workers.interfaces.http.context import Namespace, Page, Reader, TheBackend, TheCaller

router = APIRouter(tags=["tokens"])


class TokenRequest(BaseModel):
    role: Role = "agent"
    label: Name | None = None
    """What the token is for."""


class Revocation(BaseModel):
    id: Name
    """The token's id, or the token itself."""


@router.get("/whoami", dependencies=[allow(AGENT)])
async def who_am_i(caller: TheCaller) -> Caller:
    """Return the caller's namespace and role. `namespace` is null for the service's own token, which reaches all."""
    return caller


@router.get("/tokens", dependencies=[allow(SERVICE)])
def list_tokens(connection: Reader, page: Page, namespace: Namespace = DEFAULT_NAME) -> list[Token]:
    """List a namespace's tokens, revoked ones included. Their secrets are not shown."""
    return tokens.list_tokens(connection, namespace, page)


@router.post("/tokens", dependencies=[allow(SERVICE)], status_code=201)
def create_token(given: TokenRequest, backend: TheBackend, namespace: Namespace = DEFAULT_NAME) -> NewToken:
    """Make a token for one namespace. It is shown only in this answer."""
    with backend.store.change(namespace) as change:
        return tokens.create_token(change, role=given.role, label=given.label)


@router.post("/tokens/revoke", dependencies=[allow(SERVICE)])
def revoke_token(given: Revocation, backend: TheBackend, namespace: Namespace = DEFAULT_NAME) -> Token:
    """Revoke a token. It stops working at once."""
    with backend.store.change(namespace, past_fence=True) as change:  # A leaked token cannot wait for an import.
        return tokens.revoke_token(change, given.id)
