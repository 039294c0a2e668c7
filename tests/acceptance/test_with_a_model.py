"""The real services with a scripted model server: plumbing, not quality."""

import itertools
import threading

from tests.support.bench import goal
from tests.support.scripted_model import Failure
from tests.support.up import Up
from tests.support.waiting import until

IN_FLIGHT = 12
COMMANDS = """goals list, goals claim, goals release hw-1, sparks, sparks procedures, sparks add costs Why?, notices,
agents, agents journal bot --evolution, agents stage bot growth, agents versions bot, hypotheses list, lessons report,
lessons patterns, lessons block guard-1, lessons show guard-1"""


def test_a_backlog_waits_out_an_outage_then_drains_unaided_with_many_calls_in_flight(tmp_path, model):
    model.says(Failure(503))
    with Up(tmp_path / "home", embedding_model="off", **model.settings) as up:
        client = up.client(agent="bot")
        for _ in range(IN_FLIGHT):
            client.publish(goal("Never force-push to main."))
        until(lambda: model.requests and [it.support for it in client.recall("force-push main").lessons] == [IN_FLIGHT])
        assert "503" in until(lambda: up.get("status")["deferred"])[0]["reason"]
        assert client.check("git push --force main").verdict == "warn"

        # One reply lets more calls be in flight. No other is answered until all are.
        together, calls = threading.Barrier(IN_FLIGHT - 1), itertools.count()
        reply = {"lessons": ["Always warm the cache."], "discoveries": ["Add a warm-up job"]}
        model.script = lambda _: (not next(calls) or together.wait(120) is not None) and reply
        until(lambda: up.get("status")["messages"]["done"] == IN_FLIGHT, what="the backlog")
        assert [(it["judged_by"], it["support"]) for it in up.json("lessons", "list")] == [
            ("agent", IN_FLIGHT),
            ("model", IN_FLIGHT),
        ]
        assert "12,000 tokens in" in up.cli("status").stdout

        claimed = client.claim_goal()
        assert (claimed.title, client.claim_goal()) == ("Add a warm-up job", None)
        client.release_goal(claimed.id)
        assert "filed hw-1" in up.cli("explain", claimed.discovered_by).stdout
        for command in COMMANDS.replace("\n", " ").split(", "):
            done = up.cli(*command.split())
            assert (command, done.returncode, bool(done.stdout.strip())) == (command, 0, True)
        assert up.cli("check", "git push --force main").returncode == 1
