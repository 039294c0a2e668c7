"""List the routes, with their parameters and fields, and find by real requests who may call each."""

import itertools
import re

from tests.compatibility.surface.listing import REQUIRED, collect
from tests.compatibility.surface.shapes import of_schema

_PLACEHOLDER = re.compile(r"{(\w+)}")
_NOT_IN_OPENAPI = ("GET /", "GET /docs", "GET /openapi.json", "GET /metrics", "POST /mcp")
_REFUSED, _NO_SUCH_ROUTE = (401, 403), (404, 405)


def routes(bench):
    """Yield an item for each route, parameter and field. Operation ids and schema names are internal."""
    document, callers = bench.http.get("/openapi.json").json(), _callers(bench)
    for template, operations in document["paths"].items():
        for method, operation in operations.items():
            # A client never sends a placeholder's name.
            path = ("routes", f"{method.upper()} {_PLACEHOLDER.sub('{}', template)}")
            yield from _of_operation(path, operation, document)
            for url, choice in _urls(template, operation, document):
                yield path, {f"{who} may call{choice}" for who in _admitted(bench, callers, method, url)}
    for route in _NOT_IN_OPENAPI:
        if bench.http.request(*route.split(), json={}).status_code not in _NO_SUCH_ROUTE:
            # The dashboard has a login of its own.
            admitted = _admitted(bench, callers, *route.split()) if route != "GET /" else ()
            yield ("routes", route), {f"{who} may call" for who in admitted}


def _of_operation(path, operation, document):
    yield path, set()
    for it in operation.get("parameters", ()):
        if it["in"] != "path":
            place = (*path, f"{it['in']} {it['name']}")
            yield place, {REQUIRED} if it.get("required") else set()
            yield from of_schema(place, it["schema"], document, is_input=True)
    body = operation.get("requestBody", {})
    for content in body.get("content", {}).values():
        yield (*path, "body"), {REQUIRED} if body.get("required") else set()
        yield from of_schema((*path, "body"), content["schema"], document, is_input=True)
    for status, response in operation["responses"].items():
        for content in response.get("content", {}).values() if status.startswith("2") else ():
            yield from of_schema((*path, f"response {status}"), content["schema"], document, is_input=False)


def _urls(template, operation, document):
    """Yield a URL for each choice that the path offers, such as an action, and a phrase that names the choice."""
    choices = {}
    for it in operation.get("parameters", ()):
        if it["in"] == "path":
            facts = collect(of_schema(("it",), it["schema"], document, is_input=True))["it",]
            choices[it["name"]] = sorted(fact[1:] for fact in facts if fact.startswith("=")) or [None]
    for chosen in itertools.product(*choices.values()):
        url = template.format(**{name: value or "1" for name, value in zip(choices, chosen, strict=True)})
        yield url, "".join(f" {value}" for value in chosen if value)


def _callers(bench):
    """Return each kind of caller's header. The tokens have an empty namespace, where a request can change nothing."""

    def bearer(role):
        made = bench.http.post("/v1/tokens", params={"namespace": "empty"}, json={"role": role})
        return f"Bearer {made.raise_for_status().json()['token']}"

    return {"anyone": "", "agent": bearer("agent"), "operator": bearer("operator")}


def _admitted(bench, callers, method, url):
    return [
        who
        for who, header in callers.items()
        if bench.http.request(method, url, json={}, headers={"Authorization": header}).status_code not in _REFUSED
    ]
