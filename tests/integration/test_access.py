"""Every route, with no token, with an agent's and with that of another namespace."""

import json
import re

import pytest

from tests.support.bench import goal
from tests.support.busy import fill, refuse_entry
from tests.support.database import on_sqlite
from tests.support.open_paths import OPEN_PATHS
from tests.support.predictions import formed
from workers.admin.tables import tokens
from workers.delivery.tables import messages

SECRET = "quokka7"
QUERY = {"goal_id": f"upgrade-{SECRET}", "id": f"missed-{SECRET}", "subject": f"{SECRET} Inc", "confidence": "0.9"}
QUERY |= {"a": SECRET, "b": "perf", "time": "2100-01-01", "start": "2000-01-01"}
IN_PATHS = {"lesson_id": "guard-1", "question_id": "sq-007", "name": "MP-20260302-0"}
IDS = {"/v1/goal": {"id": "hw-1"}, "/v1/aspiration": {"id": "hw-asp-1"}}
ACTIONS = {"goals": "drop", "lessons": "retire", "proposals": "accept", "beliefs": "confirm"}
# What would read or change the victim's records, if it could reach them.
BODIES = {
    "/v1/events": goal("Plant this.", findings={"obsolete": [{"id": "guard-1"}]}),
    "/v1/recall": {"query": "pin the base image"},
    "/v1/check": {"action": "restart during the nightly backup"},
    "/v1/goals/release": {"id": "hw-1"},
    "/v1/goals": {"goals": ["Planted"], "aspiration_id": "hw-asp-1"},
    "/v1/goals/decide/{action}": {"ids": ["hw-1"]},
    "/v1/aspirations": {"title": "Planted"},
    "/v1/aspirations/drop": {"id": "hw-asp-1"},
    "/v1/sparks": {"name": "planted", "question": "Why?"},
    "/v1/sparks/{question_id}": {"status": "retired"},
    "/v1/hypotheses/import": {"forecasts": [{"claim": "It rains", "confidence": 0.5, "namespace": "victim"}]},
    "/v1/beliefs/withdraw": {"feed": f"feed:{SECRET}"},
    "/v1/claims": {"subject": f"{SECRET} Inc", "id": "pricing", "evidence": "Planted"},
    "/v1/claims/extend": {"subject": f"{SECRET} Inc", "id": "pricing"},
    "/v1/proposals": {"title": "Planted", "consequence": "None", "change": "None"},
    "/v1/answers": {"answer": "yes"},
    "/v1/agents/stage": {"stage": "autonomy"},
    "/v1/forget": {"everything": True},
    "/v1/tokens/revoke": {"id": "token-1"},
}


def routes(bench):
    paths = bench.http.get("/openapi.json").json()["paths"]
    found = [(method.upper(), path) for path, methods in paths.items() for method in methods if path not in OPEN_PATHS]
    assert len(found) > 60
    return found


def concrete(path):
    values = (
        IN_PATHS | {"action": ACTIONS.get(path.split("/")[-3] if "links" not in path else "beliefs")}
        if "{" in path
        else {}
    )
    return re.sub(r"{(\w+)}", lambda it: values.get(it[1], "1"), path)


def bearer(bench, namespace, role="agent"):
    token = bench.http.post("/v1/tokens", params={"namespace": namespace}, json={"role": role}).json()["token"]
    return {"Authorization": f"Bearer {token}"}


@on_sqlite
def test_no_token_gets_nothing(bench):
    revoked = bearer(bench, "default")
    bench.post("tokens/revoke", id="token-1")
    wrong = [b"", b"Bearer wrong", b"Bearer hwt_wrong", b"Basic " + b"t" * 20, "Bearer é".encode(), *revoked.values()]
    closed = [*routes(bench), ("POST", "/mcp"), ("GET", "/mcp"), ("GET", "/unknown")]
    for authorization in wrong:
        answers = {bench.http.request(*route, headers={"Authorization": authorization}).status_code for route in closed}
        assert answers == {401}


@on_sqlite
def test_a_token_neither_reads_nor_changes_another_namespace(make_diary):
    diary = make_diary(settle_seconds=0)
    bench = diary.bench
    fill(bench, diary.now, SECRET, namespace="victim")
    briefing = bench.post("recall", query="pin the base image", namespace="victim")["briefing_id"]
    refuse_entry(bench, f'{{"namespace": "victim", "title": "{SECRET}')
    keys = [row.key for row in bench.rows(messages)]
    bodies = BODIES | {"/v1/events/fates": {"keys": keys}}

    def victims_export():
        return bench.http.get("/v1/export", params={"namespace": "victim"}).text

    before, intruder = victims_export(), bearer(bench, "default", "operator")
    bench.learn(goal(briefing_id=briefing), formed(briefing_id=briefing))
    for method, path in routes(bench):
        body = bodies.get(path, {}) if method == "POST" else None
        query = QUERY | IDS.get(path, {}) | ({"confidence": "untested", "id": "pricing"} if "claims" in path else {})
        for in_query, in_body in [
            ([], {}),
            ([], {"namespace": "victim"}),
            (["victim"], {}),
            (["default", "victim"], {}),
        ]:
            params = [*query.items(), *(("namespace", it) for it in in_query)]
            sent = body and body | in_body if body else body
            response = bench.http.request(method, concrete(path), params=params, json=sent, headers=intruder)
            assert response.status_code < 500
            assert response.status_code == 403 or not in_query, path
            echoed = re.sub(f"(upgrade-|missed-|feed:|[\"'])?{SECRET}( Inc|(?=[\"']))", "", response.text)
            assert SECRET not in echoed, (path, response.text)
            assert not (path.endswith("fates") and "learned" in response.text)
    bench.work()
    assert victims_export() == before

    # The same requests do find something with the right token, so the silence above means something.
    owner = bearer(bench, "victim", "operator")
    for method, path in routes(bench):
        if method == "GET" and path not in ("/v1/tokens", "/v1/claims"):
            assert bench.http.get(concrete(path), params=QUERY | IDS.get(path, {}), headers=owner).status_code == 200, (
                path
            )


@on_sqlite
def test_an_agents_token_works_in_its_namespace_and_makes_no_decisions(bench):
    agent = bearer(bench, "shop")
    assert bench.http.post("/v1/events", json=goal("Warm the cache."), headers=agent).status_code == 202
    bench.work()
    assert len(bench.http.post("/v1/recall", json={"query": "warm cache"}, headers=agent).json()["lessons"]) == 1
    assert (len(bench.get("lessons", namespace="shop")), bench.get("lessons")) == (1, [])
    refused = {
        path
        for method, path in routes(bench)
        if bench.http.request(method, concrete(path), json={}, headers=agent).status_code == 403
    }
    assert {path.split("/")[2] for path in refused} == {
        *("lessons", "lesson-files", "proposals", "answers", "sparks", "agents", "beliefs", "dead", "goals"),
        *("export", "import", "forget", "tokens"),
    }


@pytest.mark.parametrize("by", ["id", "token"])
def test_a_token_is_kept_only_as_a_digest_and_is_revoked_at_once(bench, by):
    new = bench.post("tokens", label="ci")
    headers = {"Authorization": f"Bearer {new['token']}"}
    assert new["token"][4:] not in str(bench.rows(tokens)) + json.dumps(bench.get("tokens"))
    assert bench.http.get("/v1/whoami", headers=headers).json() == {"namespace": "default", "role": "agent"}
    assert bench.post("tokens/revoke", id=new[by])["revoked_at"]
    assert bench.http.get("/v1/whoami", headers=headers).status_code == 401
    bench.learn(goal(summary=f"I used {new['token']} today"))
    assert new["token"] not in bench.rows(messages)[0].body
