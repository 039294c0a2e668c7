"""The routes' declarations, in a form that the guard can look up before a request is routed."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from fastapi.routing import iter_route_contexts
from starlette.routing import BaseRoute

from workers.interfaces.dashboard.visit import PageRoute
from workers.interfaces.http.access import AGENT, ANYONE, OPERATOR, SERVICE, declared_access
from workers.interfaces.http.callers import Access


class Rule(NamedTuple):
    """Who may call one route."""

    path: str
    pattern: re.Pattern[str]
    methods: frozenset[str]
    access: Access
    is_page: bool

    @property
    def token_needed(self) -> Access:
        """Return the bearer token that the guard asks for. A page asks for the dashboard's login instead."""
        return ANYONE if self.is_page else self.access


def read_rules(routes: Sequence[BaseRoute]) -> list[Rule]:
    """Return a rule for each route, in the order that the router tries them. An undeclared route raises."""
    return [
        Rule(
            access=declared_access(it.original_route),
            path=str(it.path),
            pattern=it.path_regex,
            methods=frozenset(it.methods or ()),
            is_page=isinstance(it.original_route, PageRoute),
        )
        for it in iter_route_contexts(routes)
    ]


def token_needed(rules: Sequence[Rule], method: str, path: str) -> Access:
    """Return the bearer token that a request needs, by the route that will answer it."""
    for_other_methods = []
    for rule in rules:
        if rule.pattern.match(path):
            if method in rule.methods or not rule.methods:
                return rule.token_needed
            for_other_methods.append(rule)
    return _needed_to_hear_of_no_route(method, path, for_other_methods)


def _needed_to_hear_of_no_route(method: str, path: str, for_other_methods: Sequence[Rule]) -> Access:
    """Decide who gets the router's 404 or 405, and who is refused first. No handler runs either way."""
    needed = {it.token_needed for it in for_other_methods}
    if ANYONE in needed or f"{path}/".startswith("/ui/"):
        return ANYONE
    if SERVICE in needed:
        return SERVICE
    # An MCP client tries GET and DELETE on /mcp, and expects a 405.
    agents_post_here = any(it.access is AGENT and "POST" in it.methods for it in for_other_methods)
    return AGENT if method == "GET" or agents_post_here else OPERATOR
