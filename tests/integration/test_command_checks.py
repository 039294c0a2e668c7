"""Checking tool calls against guardrails that are compiled to exact matches."""

import json

import pytest
from sqlalchemy import select

from hotwash.briefing import MAX_COMMAND_LENGTH
from tests.support.bench import goal
from tests.support.dashboard import signed_in
from tests.support.database import on_sqlite
from workers.lessons.lifecycle import amend
from workers.lessons.recall.checker import Checker
from workers.lessons.tables import lessons

DESTROY = "Never run `terraform destroy`"


def check(bench, command, **asker):
    answer = bench.post("check", action=command, **{"tool": "Bash", **asker})
    return answer["verdict"], [it["id"] for it in answer["guardrails"]]


def verdicts(bench, *commands, **asker):
    return [check(bench, it, **asker)[0] for it in commands]


def blocking(bench, *rules):
    for rule in rules:
        bench.post(f"lessons/{bench.post('remember', text=rule)['id']}/block")


def test_a_blocking_rule_denies_what_breaks_it_and_nothing_else_with_no_search(bench, monkeypatch):
    blocking(bench, DESTROY, "Always run the tests with `SHOP_ENV=test`", "Never force-push")
    monkeypatch.delattr(Checker, "_by_subject")
    broken = ["terraform destroy", "cd infra && terraform destroy", "pytest", "git push -f"]
    assert verdicts(bench, *broken, *broken, session_id="s") == ["block"] * 8
    kept = ["terraform plan", 'echo "terraform destroy"', "SHOP_ENV=test pytest", "git push"]
    assert verdicts(bench, *kept) == ["allow"] * 4
    assert verdicts(bench, "terraform destroy", tool="Write") == ["allow"]
    assert verdicts(bench, "true; " * 2000 + "terraform destroy") == ["block"]


@on_sqlite
def test_a_command_over_the_limit_is_refused_unread_but_prose_is_not(bench):
    blocking(bench, DESTROY)
    longest = f"echo '{'x' * MAX_COMMAND_LENGTH}"[: MAX_COMMAND_LENGTH - 20] + "'; terraform destroy"
    assert (len(longest), check(bench, longest)[0]) == (MAX_COMMAND_LENGTH, "block")
    refused = bench.http.post("/v1/check", json={"action": f"{longest};", "tool": "bash"})
    assert (refused.status_code, "limit of 200,000" in refused.text) == (422, True)
    assert verdicts(bench, "Water the plants. " * 20_000, tool=None) == ["allow"]


@on_sqlite
def test_a_warning_comes_once_in_a_session_even_after_a_briefing(bench):
    bench.learn(goal(DESTROY))
    assert bench.recall("run terraform destroy", session_id="s")
    assert verdicts(bench, *["terraform destroy"] * 2, session_id="s") == ["warn", "allow"]
    assert verdicts(bench, "terraform destroy", session_id="t") == ["warn"]
    bench.post("recall", new_context=True, session_id="s")
    assert verdicts(bench, "terraform destroy", session_id="s") == ["warn"]


@on_sqlite
def test_a_denial_names_only_what_blocks_and_uses_up_no_warning(bench):
    blocking(bench, DESTROY)
    bench.learn(goal("Never use sudo."))
    assert check(bench, "sudo terraform destroy", session_id="s") == ("block", ["guard-1"])
    assert check(bench, "sudo ls", session_id="s") == ("warn", ["guard-2"])


@on_sqlite
@pytest.mark.parametrize(
    ("rule", "breaks", "obeys"),
    [
        ("Never drop the orders database.", "psql -c 'drop database orders'", "ls"),
        ("Never drop the orders database.", "echo drop database orders | psql", "grep 'drop database orders' a | wc"),
        ("Never drop the orders database.", "echo drop database orders >a", "git commit -m 'Drop the orders database'"),
        (
            "Never drop the orders database; use `make drop-orders`.",
            "make drop-orders; db drop orders",
            "make drop-orders",
        ),
        ("Always build indexes concurrently.", "db build indexes", "db build indexes --concurrently"),
        ("Never run `terraform apply` on Fridays.", "terraform apply", "echo terraform apply"),
        ("Never run `npm publish` without running `npm test`.", "npm publish", "npm test && npm publish"),
        ("Only run `terraform apply` after a review.", "terraform apply", "ls"),
    ],
)
def test_a_rule_with_no_exact_match_is_silent_until_it_blocks_by_subject(bench, rule, breaks, obeys):
    bench.learn(goal({"text": rule, "kind": "guardrail"}))
    assert verdicts(bench, breaks, obeys) == ["allow", "allow"]
    assert verdicts(bench, breaks, tool=None) == ["warn"]
    bench.post("lessons/guard-1/block")
    assert verdicts(bench, breaks, obeys) == ["block", "allow"]


def test_rules_follow_projects_agents_merges_and_retirement(bench):
    own = {"text": "Never use sudo.", "applies_to": "specific"}
    bench.learn(goal("Never tear the stack down.", DESTROY, project="shop"), goal(own, agent="ann"))
    assert [check(bench, "sudo ls", agent=it)[0] for it in ("ann", "bob")] == ["warn", "allow"]
    assert [check(bench, "terraform destroy", project=it)[0] for it in ("shop", None, "blog")] == [
        "warn",
        "warn",
        "allow",
    ]
    with bench.store.change("default") as change:
        ids = dict(change.connection.execute(select(lessons.c.name, lessons.c.id)).all())
        amend(change, ids["guard-2"], status="merged", yields_to=ids["guard-1"])
    bench.post("lessons/guard-1/block")
    assert check(bench, "terraform destroy") == ("block", ["guard-1"])
    assert bench.get("lessons/guard-1")["commands"]["matches"] == ["`terraform destroy`"]
    bench.post("lessons/guard-1/retire")
    assert check(bench, "terraform destroy") == ("allow", [])


@on_sqlite
def test_the_reason_for_refusing_a_call_becomes_a_rule(bench):
    said = [{"role": "user", "text": "Add zod"}, {"role": "user", "text": "no, use pnpm", "refused": "npm install zod"}]
    bench.learn(goal(conversation=said, session_id="s"))
    assert verdicts(bench, "npm install", "pnpm install", session_id="s") == ["warn", "allow"]


@on_sqlite
def test_a_statement_that_rules_out_a_command_is_a_guardrail_and_can_block(bench):
    blocking(bench, "`docker system prune` is forbidden here.")
    assert check(bench, "docker system prune -f") == ("block", ["guard-1"])


def test_an_operator_sees_what_a_rule_matches_and_would_have_hit(bench, hotwash):
    def ran(*commands, **fields):
        return goal(steps=[{"tool": "bash", "input": it} for it in commands], **fields)

    hit = "terraform destroy -var 'a=<b>'"
    bench.learn(ran("terraform plan", hit, hit, project="shop", goal_id="g"), ran("terraform destroy", project="blog"))
    bench.learn(goal(DESTROY, "Never guess a customer's address.", project="shop"))
    shown = json.loads(hotwash("lessons", "show", "guard-1", "--json"))["commands"]
    assert (shown["matches"], shown["checked"], shown["hit"]) == (["`terraform destroy`"], 3, 2)
    assert [(it["command"], it["goal_id"]) for it in shown["recent"]] == [(hit, "g")]
    bench.post("lessons/guard-1/block")
    printed = hotwash("lessons", "show", "guard-1")
    assert (hit in printed, "active and blocking" in printed) == (True, True)
    assert "no exact command" in hotwash("lessons", "show", "guard-2")
    page = signed_in(bench).get("/ui/lessons/guard-1").text
    assert ("2 of 3 recent commands" in page, "a=&lt;b&gt;" in page) == (True, True)
