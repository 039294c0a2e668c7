"""Who is calling, and what they may reach."""

import hmac
from dataclasses import dataclass

from hotwash.errors import Forbidden
from workers.admin.responses import Role
from workers.admin.tokens import digest_of, live_token
from workers.delivery.backend import Backend

_FOR_THE_SERVICES_OPERATOR = ("/v1/tokens", "/v1/import")
_NOT_FOR_AGENTS_TO_READ = ("/v1/export",)
# Whatever else changes something is an operator's decision.
_FOR_AGENTS_TO_POST = frozenset(
    {
        "/mcp",
        "/v1/events",
        "/v1/events/fates",
        "/v1/recall",
        "/v1/check",
        "/v1/goals/claim",
        "/v1/goals/release",
        "/v1/claims",
        "/v1/claims/extend",
        "/v1/hypotheses/import",
        "/v1/reviews",
        "/v1/reflections",
    }
)


@dataclass(frozen=True)
class Caller:
    namespace: str | None
    """None for the service's own token, which reaches all."""
    role: Role

    def require_namespace(self, namespace: str) -> None:
        if self.namespace not in (None, namespace):
            raise Forbidden(f"This token belongs to namespace '{self.namespace}', and reaches no other.")

    def require_route(self, method: str, path: str) -> None:
        if self.namespace is not None and path.startswith(_FOR_THE_SERVICES_OPERATOR):
            raise Forbidden("That needs the service's own token: the one in service.json, or HOTWASH_TOKEN.")
        is_for_agents = path in _FOR_AGENTS_TO_POST or (method == "GET" and path not in _NOT_FOR_AGENTS_TO_READ)
        if self.role == "agent" and not is_for_agents:
            raise Forbidden("That is for an operator. `hotwash token create --role operator` makes such a token.")


OPERATOR = Caller(None, "operator")


def is_the_services_token(backend: Backend, digest: str) -> bool:
    return hmac.compare_digest(digest.encode(), digest_of(backend.settings.operator_token()).encode())


def identify(backend: Backend, digest: str) -> Caller | None:
    """It asks the database each time, so a revoked token stops working at once, in every process."""
    if is_the_services_token(backend, digest):
        return OPERATOR
    with backend.store.read() as connection:
        token = live_token(connection, digest)
    return Caller(token.namespace, token.role) if token else None
