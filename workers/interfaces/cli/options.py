"""Options that many commands share, and the way to the service."""

from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Any

import typer

from hotwash.config import read_config
from hotwash.discovery import TOKEN_PREFIX, locate
from hotwash.link import DEFAULT_TIMEOUT_SECONDS, Link
from hotwash.messages import DEFAULT_NAME

Namespace = Annotated[
    str | None, typer.Option("--namespace", help="The tenant. [default: default]", show_default=False)
]
Agent = Annotated[
    str | None, typer.Option("--agent", help="The agent to act as. [default: default]", show_default=False)
]
OnlyAgent = Annotated[str | None, typer.Option("--agent", help="Only this agent's.", show_default=False)]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]
Timeout = Annotated[
    float | None, typer.Option(min=0, help="With --wait, fail after this many seconds.", show_default=False)
]

_PAGE_SIZE = 1000


def setting(name: str, given: str | None) -> str:
    return given or str(read_config().get(name, DEFAULT_NAME))


def has_subcommand(context: typer.Context) -> bool:
    """For a group that is also a command. Its own options do not reach a subcommand, so they are refused there."""
    given = (it for it in context.command.params if context.params[it.name or ""] != it.default)
    if context.invoked_subcommand and (option := next(given, None)):
        raise typer.BadParameter(f"put it after '{context.invoked_subcommand}'", param_hint=option.opts[0])
    return context.invoked_subcommand is not None


class Service:
    """The API, for one namespace."""

    def __init__(
        self, namespace: str | None, *, agent: str | None = None, timeout: float = DEFAULT_TIMEOUT_SECONDS
    ) -> None:
        self._actor = {"agent": agent} if agent else {}
        self._given = namespace or read_config().get("namespace")
        self.link = Link(locate(), timeout=timeout)

    @cached_property
    def namespace(self) -> str:
        """Unless one is named, it is the token's own."""
        if not self._given and (self.link.address.token or "").startswith(TOKEN_PREFIX):
            return str(self.link.api.get("/v1/whoami")["namespace"] or DEFAULT_NAME)
        return str(self._given or DEFAULT_NAME)

    def get(self, path: str, **params: Any) -> Any:
        return self.link.api.get(f"/v1/{path}", namespace=self.namespace, **params)

    def post(self, path: str, **body: Any) -> Any:
        return self.link.api.post(f"/v1/{path}", body, namespace=self.namespace, **self._actor)

    def pages(self, path: str, *, after: Any = None, **params: Any) -> Iterator[Any]:
        while True:
            page = self.get(path, after=after, limit=_PAGE_SIZE, **params)
            yield from page
            if len(page) < _PAGE_SIZE:
                return
            after = page[-1]["id"]

    def all(self, path: str, **params: Any) -> list[Any]:
        """For the lists that are paged by `offset`."""
        found: list[Any] = []
        while True:
            found += (page := self.get(path, offset=len(found), limit=_PAGE_SIZE, **params))
            if len(page) < _PAGE_SIZE:
                return found
