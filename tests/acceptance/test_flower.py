"""The real Flower, under the real `hotwash up`. The language model's server is scripted."""

import os
import signal
import stat
from contextlib import suppress

import httpx2
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.bench import goal
from tests.support.scripted_model import Failure, ScriptedModel
from tests.support.up import Up
from tests.support.waiting import until
from workers.delivery.results import SKIPPED
from workers.interfaces.flower.history_file import FILE_NAME

HOSTILE = """<img src="/x" onerror="document.title='owned'">"""


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    model = ScriptedModel()
    no_models = {"embedding_model": "off", "entailment_model": "off"}
    with Up(tmp_path_factory.mktemp("flower") / "home", **no_models, **model.settings) as running:
        attempts = iter(range(10_000))  # Flower answers a moment before it listens for events.
        until(lambda: publish(running, f"first-{next(attempts)}") or found(running, "first-"), what="Flower to listen")
        running.model = model
        yield running
    model.stop()


def publish(service, *goal_ids, namespace="default", **fields):
    messages = [goal(goal_id=it, namespace=namespace, **{"outcome_class": "routine", **fields}) for it in goal_ids]
    service.http.post("/v1/events", json=messages).raise_for_status()


def direct(service, path, **params):
    return httpx2.get(httpx2.URL(service.info["flower_url"]).copy_with(path=path), params=params, trust_env=False)


def found(service, search):
    """The finished tasks that Flower's search gives, or none while it is down."""
    with suppress(httpx2.TransportError):
        return [it for it in direct(service, "/api/tasks", search=search).json().values() if it["result"]]
    return []


def test_its_own_port_keeps_its_login_and_its_paths(service):
    anonymous = httpx2.URL(service.info["flower_url"]).copy_with(userinfo=b"")
    paths = ("/tasks", "/api/tasks", "/metrics", "/healthcheck")
    assert [httpx2.get(anonymous.copy_with(path=it), trust_env=False).status_code for it in paths] == [
        401,
        401,
        200,
        200,
    ]
    assert {direct(service, it).status_code for it in paths} == {200}


def test_every_goal_of_a_batch_is_found(service):
    goal_ids = ["7", *(f"{'long-' * 20}{number}" for number in range(150))]
    publish(service, *goal_ids, namespace="batch")
    tasks = [until(lambda it=it: found(service, f"[{it}]"), what=it) for it in goal_ids]
    assert {len(it) for it in tasks} == {1}
    largest = max((task for [task] in tasks), key=lambda task: len(task["args"]))
    size = largest["args"].count("[")
    assert (len(largest["args"]) > 1024, largest["state"]) == (True, "SUCCESS")
    assert largest["result"] == f"{size} completions read, {size} checked for sparks"


def test_a_call_that_fails_is_no_success_and_celery_does_not_send_it_again(service):
    def asking(goal_id, reply):
        service.model.says(reply)
        publish(service, goal_id, namespace="model", outcome_class=None, summary="The tide was higher than forecast.")
        [task] = until(lambda: found(service, f"[{goal_id}] consult_model"), what="the model's task")
        return task

    task = asking("garbled", "The tide?")
    assert (task["state"], "a dead letter" in task["result"], "tide" in str(task)) == ("FAILURE", True, False)
    task = asking("refused", Failure(401))
    assert (task["state"], task["retries"], task["traceback"]) == ("RETRY", 0, None)
    assert task["result"].endswith("which has no key that it accepts (it answered 401)")
    assert not found(service, "skipped")
    # The pool of processes hands its outcome back by another way than the pool of threads.
    sending = httpx2.URL(service.info["flower_url"]).copy_with(path="/api/task/send-task/hotwash.immediate_learning")
    httpx2.post(sending, json={"args": ["no-such-lease"]}, trust_env=False).raise_for_status()
    [task] = until(lambda: found(service, "no-such-lease"), what="the stale task")
    assert (task["state"], task["result"]) == ("RETRY", SKIPPED.text)
    assert "Traceback" not in "".join(it.read_text() for it in (service.home / "logs").iterdir())


def test_an_operator_gets_in_from_the_dashboard_until_signing_out(service, program):
    publish(service, HOSTILE, "beside-it", namespace="browser")
    until(lambda: found(service, "onerror"), what="the task")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium")).new_page(base_url=service.info["url"])
        errors = []
        page.goto("/")
        page.fill("[name=token]", service.info["token"])
        page.keyboard.press("Enter")
        page.wait_for_selector("text=Sign out")
        page.on("console", lambda it: errors.append(it.text) if it.type == "error" else None)
        page.on("pageerror", errors.append)
        page.get_by_role("link", name="Background tasks in Flower").click()
        page.get_by_role("searchbox").fill("onerror")
        expect(page.locator("#tasks-table tbody tr")).to_have_count(1)
        expect(page.locator("#tasks-table tbody")).to_contain_text(HOSTILE)
        page.locator("#tasks-table a[href*='/task/']").click()
        expect(page.locator("#task-page")).to_contain_text(HOSTILE)
        page.get_by_role("link", name="Workers", exact=True).click()
        page.get_by_role("link", name="learn@").click()
        expect(page.locator("#hotwash")).to_contain_text("may only be resting")
        assert (errors, page.title() != "owned") == ([], True)

        page.get_by_role("link", name="Back to Hotwash").click()
        cookies = {it["name"]: it["value"] for it in page.context.cookies()}
        copy = httpx2.Client(base_url=service.info["url"], cookies=cookies, trust_env=False)
        assert copy.get("/ui/flower/api/tasks").status_code == 200
        page.get_by_role("button", name="Sign out").click()
        page.wait_for_selector("[name=token]")
        assert copy.get("/ui/flower/api/tasks").headers["location"].startswith("/ui/login")


def test_history_outlasts_a_kill_and_a_restart_but_not_a_forget(service):
    file = service.home / FILE_NAME
    publish(service, "kept-goal", "secret-one", "secret-two", namespace="history")
    until(lambda: all(it in file.read_text() for it in ("kept-goal", "secret-one", "secret-two")), what="a save")
    [before] = found(service, "[kept-goal]")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600

    def forget(goal_id):
        service.http.post("/v1/forget?namespace=history", json={"goal_id": goal_id}).raise_for_status()

    def is_forgotten(goal_id):
        return found(service, "[kept-goal]") and not found(service, goal_id) and goal_id not in file.read_text()

    forget("secret-one")
    until(lambda: is_forgotten("secret-one"), what="the id to go")

    flower = service.info["pids"]["flower"]
    os.kill(flower, signal.SIGSTOP)  # So that it hears nothing of this one.
    forget("secret-two")
    os.kill(flower, signal.SIGKILL)
    until(lambda: is_forgotten("secret-two"), what="the id to go after a kill")

    service.stop()
    file.write_bytes(b'\x00\xff{"uuid": 1\n' + file.read_bytes() + b'{"uuid": "torn')
    service.start()
    [after] = found(service, "[kept-goal]")
    fields = ("uuid", "name", "state", "kwargs", "result", "received", "runtime", "worker")
    assert [after[it] for it in fields] == [before[it] for it in fields]
    assert direct(service, f"/task/{after['uuid']}").status_code == 200
    assert "Traceback" not in (service.home / "logs/flower.log").read_text()
