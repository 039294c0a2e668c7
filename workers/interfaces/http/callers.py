"""Who is calling, and what they may reach."""

import hmac
from dataclasses import dataclass
from enum import Enum, auto

from hotwash.errors import Forbidden
from workers.admin.responses import Role
from workers.admin.tokens import digest_of, live_token
from workers.delivery.backend import Backend


class Access(Enum):
    """Who may call a route. Each level also lets in those after it."""

    ANYONE = auto()
    AGENT = auto()
    """Any live token."""
    OPERATOR = auto()
    """A namespace's operator."""
    SERVICE = auto()
    """The service's own token, which reaches every namespace."""


@dataclass(frozen=True)
class Caller:
    namespace: str | None
    """The namespace that the caller may reach. None for the service's own token, which reaches all."""
    role: Role

    def require_namespace(self, namespace: str) -> None:
        if self.namespace not in (None, namespace):
            raise Forbidden(f"This token belongs to namespace '{self.namespace}', and reaches no other.")

    def require_access(self, access: Access) -> None:
        """Refuse a caller who is less than a route asks for."""
        if access is Access.SERVICE and self.namespace is not None:
            raise Forbidden("That needs the service's own token: the one in service.json, or HOTWASH_TOKEN.")
        if access is Access.OPERATOR and self.role != "operator":
            raise Forbidden("That needs an operator's token. `hotwash token create --role operator` makes one.")


THE_SERVICE = Caller(None, "operator")


def is_the_services_token(backend: Backend, digest: str) -> bool:
    return hmac.compare_digest(digest.encode(), digest_of(backend.settings.operator_token()).encode())


def identify(backend: Backend, digest: str) -> Caller | None:
    """Return the caller whose token has this digest, or None.

    It asks the database each time, so a revoked token stops working at once, in every process.
    """
    if is_the_services_token(backend, digest):
        return THE_SERVICE
    with backend.store.read() as connection:
        token = live_token(connection, digest)
    return Caller(token.namespace, token.role) if token else None
