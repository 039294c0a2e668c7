"""Options that many commands share, and the way to the service."""

from functools import cached_property
from typing import Annotated, Any, TypeVar

import typer
from pydantic import BaseModel

from hotwash.config import read_config
from hotwash.discovery import TOKEN_PREFIX, locate
from hotwash.link import DEFAULT_TIMEOUT_SECONDS, Link
from hotwash.messages import DEFAULT_NAME
from workers.interfaces.cli.answers import Answer, list_answer

Namespace = Annotated[
    str | None,
    typer.Option(
        "--namespace", help="The namespace to use. Each has its own data. [default: default]", show_default=False
    ),
]
Agent = Annotated[
    str | None, typer.Option("--agent", help="The agent to act as. [default: default]", show_default=False)
]
OnlyAgent = Annotated[str | None, typer.Option("--agent", help="Show only this agent's.", show_default=False)]
Project = Annotated[
    str | None, typer.Option("--project", help="The project to work in. [default: none]", show_default=False)
]
OnlyProject = Annotated[
    str | None,
    typer.Option("--project", help="Show only this project's, and those with no project.", show_default=False),
]
Everywhere = Annotated[bool, typer.Option("--everywhere", help="Make it hold in all projects.")]
SessionId = Annotated[
    str | None, typer.Option("--session-id", help="Leave out what this session has been told.", show_default=False)
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]
Timeout = Annotated[
    float | None, typer.Option(min=0, help="With --wait, fail after this many seconds.", show_default=False)
]

_PAGE_SIZE = 1000

T = TypeVar("T")


def setting(name: str, given: str | None) -> str:
    return given or str(read_config().get(name, DEFAULT_NAME))


def has_subcommand(context: typer.Context) -> bool:
    """Return whether a group that is also a command was given a subcommand.

    The group's own options do not reach a subcommand, so they are refused there.
    """
    given = (it for it in context.command.params if context.params[it.name or ""] != it.default)
    if context.invoked_subcommand and (option := next(given, None)):
        raise typer.BadParameter(f"put it after '{context.invoked_subcommand}'", param_hint=option.opts[0])
    return context.invoked_subcommand is not None


class _Identity(BaseModel):
    """What commands need of `/v1/whoami`."""

    namespace: str | None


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
        """Return the namespace that was named, or else the token's own, or else the default."""
        if not self._given and (self.link.address.token or "").startswith(TOKEN_PREFIX):
            return Answer(_Identity, self.link.api.get("/v1/whoami")).value.namespace or DEFAULT_NAME
        return str(self._given or DEFAULT_NAME)

    def get(self, model: type[T], path: str, /, **params: Any) -> Answer[T]:
        """GET a path under `/v1`, whose response fits `model`."""
        return Answer(model, self._get_json(path, **params))

    def post(self, model: type[T], path: str, /, **body: Any) -> Answer[T]:
        """POST to a path under `/v1`, whose response fits `model`."""
        return Answer(model, self.link.api.post(f"/v1/{path}", body, namespace=self.namespace, **self._actor))

    def pages(self, model: type[T], path: str, /, *, after: int | None = None, **params: Any) -> Answer[list[T]]:
        """Get the whole of a list that is paged by `after`."""
        found: list[Any] = []
        while True:
            found += (page := self._get_json(path, after=after, limit=_PAGE_SIZE, **params))
            if len(page) < _PAGE_SIZE:
                return list_answer(model, found)
            after = page[-1]["id"]

    def all(self, model: type[T], path: str, /, **params: Any) -> Answer[list[T]]:
        """Get the whole of a list that is paged by `offset`."""
        found: list[Any] = []
        while True:
            found += (page := self._get_json(path, offset=len(found), limit=_PAGE_SIZE, **params))
            if len(page) < _PAGE_SIZE:
                return list_answer(model, found)

    def _get_json(self, path: str, **params: Any) -> Any:
        return self.link.api.get(f"/v1/{path}", namespace=self.namespace, **params)
