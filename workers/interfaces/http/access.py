"""How a route says who may call it: `dependencies=[allow(AGENT)]`."""

from dataclasses import dataclass

from fastapi import Depends, Request, params
from starlette.routing import BaseRoute, Route

from workers.interfaces.http.callers import Access, Caller

ANYONE, AGENT, OPERATOR, SERVICE = Access.ANYONE, Access.AGENT, Access.OPERATOR, Access.SERVICE


class UndeclaredAccess(Exception):
    """A route does not say who may call it, or says so more than once."""


@dataclass(frozen=True)
class _Allow:
    access: Access

    async def __call__(self, request: Request) -> None:
        # FastAPI parses the body before it runs this, so the guard has refused already. This is a second lock.
        if self.access is not ANYONE:
            caller: Caller = request.scope["user"]
            caller.require_access(self.access)


def allow(access: Access) -> params.Depends:
    """Declare the least that a route's caller must be."""
    declaration: params.Depends = Depends(_Allow(access))
    return declaration


def declare(route: Route, access: Access) -> Route:
    """Declare who may call a plain Starlette route, which takes no `dependencies`, and return the route."""
    route.dependencies = [allow(access)]  # type: ignore[attr-defined]
    return route


def declared_access(route: BaseRoute) -> Access:
    """Return who may call a route, and raise unless it says so exactly once."""
    found = [it.dependency.access for it in getattr(route, "dependencies", ()) if isinstance(it.dependency, _Allow)]
    if len(found) != 1:
        raise UndeclaredAccess(f"{route!r} must say once who may call it, as in `dependencies=[allow(OPERATOR)]`.")
    return found[0]
