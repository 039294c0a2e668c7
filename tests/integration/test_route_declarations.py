"""Each route says who may call it, and is held to that before its body is read."""

import asyncio

import pytest
from fastapi import APIRouter
from fastapi.testclient import TestClient

from tests.support.database import on_sqlite
from tests.support.open_paths import OPEN_PATHS
from workers.interfaces.dashboard import views
from workers.interfaces.dashboard.visit import PageRoute
from workers.interfaces.http import health
from workers.interfaces.http.access import AGENT, ANYONE, OPERATOR, SERVICE, UndeclaredAccess, allow
from workers.interfaces.http.app import create_app
from workers.interfaces.http.route_table import read_rules

pytestmark = on_sqlite

AGENTS_MAY_POST = {
    *("/v1/goals", "/v1/aspirations", "/v1/aspirations/drop"),
    *("/mcp", "/v1/events", "/v1/events/fates", "/v1/recall", "/v1/check", "/v1/goals/claim", "/v1/goals/release"),
    *("/v1/claims", "/v1/claims/extend", "/v1/hypotheses/import", "/v1/reviews", "/v1/reflections", "/v1/remember"),
    *("/v1/remedy", "/v1/lessons/{lesson_id}/wrong"),
}


def bearer(bench, role):
    return {"Authorization": f"Bearer {bench.post('tokens', role=role)['token']}"}


def test_no_route_is_opened_wider_unnoticed(bench):
    rules = read_rules(create_app(bench.backend).routes)

    def paths(access, *methods):
        return {it.path for it in rules if it.access is access and it.methods & set(methods or ("GET", "POST"))}

    assert paths(ANYONE) == OPEN_PATHS | {
        "/ui/login",
        "/ui/logout",
        "/ui/scripts/{name}",
        "/ui/style.css",
        "/ui/icon.svg",
        "/docs/swagger-ui-bundle.js",
        "/docs/swagger-ui.css",
    }
    assert paths(AGENT, "POST") == AGENTS_MAY_POST
    assert {it for it in paths(OPERATOR, "GET") if it.startswith("/v1")} == {"/v1/export", "/v1/lesson-files"}
    assert paths(SERVICE) == {"/v1/tokens", "/v1/tokens/revoke", "/v1/import", "/ui/flower", "/ui/flower/{path:path}"}
    assert {it.access for it in rules if it.is_page} == {ANYONE, OPERATOR, SERVICE}


@pytest.mark.parametrize("declarations", [[], [allow(AGENT), allow(OPERATOR)]])
def test_the_app_is_not_built_unless_each_route_declares_once(bench, monkeypatch, declarations):
    monkeypatch.setattr(health, "router", APIRouter())
    health.router.add_api_route("/new", lambda: "secret", dependencies=declarations)
    with pytest.raises(UndeclaredAccess, match="/new"):
        create_app(bench.backend)


def test_a_page_needs_the_login_though_it_never_asks_who_is_looking(bench, monkeypatch):
    monkeypatch.setattr(views, "router", APIRouter(route_class=PageRoute))
    views.router.add_api_route("/ui/new", lambda: "secret", dependencies=[allow(OPERATOR)])
    response = TestClient(create_app(bench.backend)).get("/ui/new", follow_redirects=False)
    assert (response.status_code, response.headers["location"].partition("?")[0]) == (303, "/ui/login")


def test_a_caller_is_refused_before_the_body_is_read(bench):
    def status(path, headers):
        sent = []

        async def receive():
            pytest.fail(f"The body of {path} was read.")

        async def send(message):
            sent.append(message)

        raw = [(name.lower().encode(), value.encode()) for name, value in headers.items()]
        scope = {"type": "http", "method": "POST", "path": path, "query_string": b"", "headers": raw}
        asyncio.run(bench.serve(scope, receive, send))
        return sent[0]["status"]

    assert [status(path, {}) for path in ("/v1/recall", "/v1/events", "/mcp")] == [401] * 3
    assert status("/v1/forget", bearer(bench, "agent")) == 403
    assert status("/v1/import", bearer(bench, "operator")) == 403
    assert status("/ui/logout", {"Content-Type": "application/x-www-form-urlencoded"}) == 303


def test_what_a_request_for_no_route_is_told(bench):
    nobody, agent, operator = {"Authorization": ""}, bearer(bench, "agent"), bearer(bench, "operator")
    expected = {
        ("GET", "/unknown"): [401, 404, 404],
        ("POST", "/unknown"): [401, 403, 404],
        ("GET", "/ui/unknown"): [404, 404, 404],
        ("POST", "/"): [405, 405, 405],
        ("POST", "/healthz"): [405, 405, 405],
        ("GET", "/mcp"): [401, 405, 405],
        ("DELETE", "/mcp"): [401, 405, 405],
        ("POST", "/v1/status"): [401, 403, 405],
        ("GET", "/v1/forget"): [401, 405, 405],
        ("GET", "/v1/import"): [401, 403, 403],
    }
    assert expected == {
        request: [bench.http.request(*request, headers=it).status_code for it in (nobody, agent, operator)]
        for request in expected
    }


def test_a_path_that_the_router_takes_for_a_route_has_that_routes_access(bench):
    assert bench.http.get("/v1/export%0A", headers=bearer(bench, "agent")).status_code in (403, 404)
