"""Who the dashboard passes on to Flower. A plain web server stands in for it; acceptance tests use the real one."""

import pytest
from fastapi.testclient import TestClient

from tests.support.dashboard import signed_in
from tests.support.database import on_sqlite
from tests.support.servers import free_port
from tests.support.up import run_cli

pytestmark = on_sqlite
SHUT_DOWN = "/ui/flower/api/worker/shutdown/learn"


@pytest.fixture
def flower(make_site):
    return make_site(**{"api/worker/shutdown/learn": "done", "locked": 401})


@pytest.fixture
def bench(make_bench, flower):
    return make_bench(flower_port=int(flower.host.partition(":")[2]))


def test_only_the_services_own_token_gets_through(bench, flower):
    neighbour = signed_in(bench, bench.post("tokens", role="operator")["token"])
    assert TestClient(bench.serve).get("/ui/flower/tasks").url.path == "/ui/login"
    assert (neighbour.get("/ui/flower/tasks").status_code, flower.requests) == (403, [])


def test_a_change_needs_the_browsers_word_that_our_own_page_asked(bench, flower):
    operator = signed_in(bench)
    ours, theirs = {"Origin": "http://testserver"}, {"Origin": "http://testserver:81"}
    refused = [
        {},
        theirs,
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        {**ours, "Sec-Fetch-Site": "cross-site"},
    ]
    assert ({operator.post(SHUT_DOWN, headers=it).status_code for it in refused}, flower.requests) == ({403}, [])
    assert [operator.post(SHUT_DOWN, headers=it).text for it in (ours, {"Sec-Fetch-Site": "same-origin"})] == [
        "done"
    ] * 2


def test_a_flower_that_is_down_or_has_another_password_gives_a_page_that_says_so(bench, make_bench):
    locked = signed_in(bench).get("/ui/flower/locked")
    assert (locked.status_code, "the same FLOWER_BASIC_AUTH" in locked.text) == (503, True)
    down = signed_in(make_bench(flower_port=free_port())).get("/ui/flower")
    assert (down.status_code, "is not answering at 127.0.0.1" in down.text) == (503, True)


def test_the_link_leads_where_the_setting_says(bench, make_bench):
    assert 'href="/ui/flower"' in signed_in(bench).landing.text
    assert 'href="https://flower.example"' in signed_in(make_bench(flower_url="https://flower.example")).landing.text


def test_flower_does_not_start_without_a_login(bench):
    done = run_cli("serve", "flower", redis_url=bench.backend.settings.redis_url, flower_port=free_port())
    assert (done.returncode, "Set FLOWER_BASIC_AUTH" in done.stderr) == (1, True)
