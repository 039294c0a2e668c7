import re

import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect, sync_playwright
from sqlalchemy import insert

from tests.support.bench import goal
from tests.support.busy import fill
from tests.support.dashboard import csrf_in, press, signed_in
from tests.support.database import on_sqlite
from workers.admin.deciding.inbox import count_waiting
from workers.delivery.kinds import IMMEDIATE_LEARNING
from workers.delivery.results import JobFailed
from workers.delivery.runner import PermanentFailure
from workers.delivery.tables import schedules
from workers.interfaces.dashboard import decision_pages, decisions, views
from workers.lessons.lifecycle import amend, load_all

HOSTILE = "<script>document.title='owned'</script><img src=x>\x1b[31m\u202e"
PAGES = ["/", *(f"/ui/{it}" for it in ("goals", "lessons", "inbox", "calibration", "beliefs", "dead"))]
PAGE_ROUTES = (*views.router.routes, *decision_pages.router.routes)


def every_route():
    action = {"lessons": "retire", "proposals": "accept", "links": "confirm", "dead": "discard", "goals": "drop"}
    for route in (*PAGE_ROUTES, *decisions.router.routes):
        path = re.sub(r"(\w+)(/{\w+}/){action}", lambda it: f"{it[1]}{it[2]}{action[it[1]]}", route.path)
        yield next(iter(route.methods)), re.sub(r"{\w+}", "1", path.replace("lessons/{name}", "lessons/guard-1"))


def test_every_link_leads_to_a_page_and_text_stays_text(make_diary):
    diary = make_diary(settle_seconds=0)
    bench = diary.bench
    browser = signed_in(bench)
    assert all('class="empty"' in browser.get(it).text or "calibration" in it for it in PAGES)
    fill(bench, diary.now, "<b>'\"&x")
    bench.learn(goal(f"Never {HOSTILE}", title=HOSTILE, summary=HOSTILE), goal(HOSTILE, origin="external-content"))
    waiting, seen, shown = list(PAGES), set(PAGES), ""
    while waiting:
        page = browser.get(waiting.pop())
        assert page.status_code == 200, page.url
        assert "default-src 'none'" in page.headers["content-security-policy"]
        assert not re.search("<script>|<img src=x|<b>'|\x1b|\u202e", page.text), page.url
        shown += page.text
        links = {
            it.replace("&amp;", "&") for it in re.findall(r'<a [^>]*href="(/(?!ui/flower)[^"]*)"', page.text)
        } - seen
        seen |= links
        waiting += links
    assert "&lt;script&gt;document.title=&#39;owned&#39;&lt;/script&gt;&lt;img src=x&gt;\\x1b[31m\\u202e" in shown
    assert all(any(re.match(route.path_regex, it.partition("?")[0]) for it in seen) for route in PAGE_ROUTES)
    for search, found in [("PIN base", True), ("pin elephant", False), ("p%n", False), ("\0", False)]:
        for path in ("lessons", "goals"):
            assert ('class="empty"' not in browser.get(f"/ui/{path}", params={"q": search}).text) is found


@pytest.mark.parametrize(
    ("button", "retired"), [("Keep both", []), ("Keep guard-1", ["guard-2"]), ("Keep guard-2", ["guard-1"])]
)
def test_doubts_and_possible_conflicts_wait_in_the_inbox_until_they_are_decided(bench, button, retired):
    bench.learn(goal("Always keep sessions in Redis.", "Always keep sessions in SQL.", "Never restart at noon."))
    bench.post("lessons/guard-3/wrong", said_by="agent", reason="Noon is quiet.")
    with bench.store.change("default") as change:
        earlier, later, _ = load_all(change)
        amend(change, earlier.id, yields_to=later.id)
    browser = signed_in(bench)

    def waiting(namespace="default"):
        with bench.store.read() as connection:
            return count_waiting(connection, namespace)["inbox"]

    assert (waiting(), waiting("other")) == (2, 0)
    press(browser, "/ui/inbox", button)
    assert "Noon is quiet." in browser.get("/ui/inbox").text
    press(browser, "/ui/inbox", "It still holds")
    assert "Nothing needs you." in browser.get("/ui/inbox").text
    assert (waiting(), [it["id"] for it in bench.get("lessons", status="retired")]) == (0, retired)


@on_sqlite
def test_with_no_session_no_form_token_or_the_wrong_namespace_nothing_is_shown_or_changed(bench):
    bench.learn(goal("Never tell the secret."))
    token = bench.http.post("/v1/tokens?namespace=other", json={"role": "operator"}).json()["token"]
    stranger, operator, neighbour = TestClient(bench.serve), signed_in(bench), signed_in(bench, token)
    before, neighbours_csrf = bench.snapshot(), {"csrf": csrf_in(neighbour.get("/ui/lessons/new"))}
    assert "Flower" in operator.landing.text
    assert "Flower" not in neighbour.landing.text
    for method, path in every_route():
        assert stranger.request(method, path).url.path == "/ui/login"
        assert "secret" not in neighbour.request(method, path, data=neighbours_csrf).text
        assert neighbour.request(method, path, params={"namespace": "default"}, data=neighbours_csrf).status_code == 403
        if method == "POST":
            assert {operator.post(path, data=form).status_code for form in ({}, neighbours_csrf)} == {403}
    assert bench.snapshot() == before


@on_sqlite
def test_a_session_ends_with_its_token_its_time_or_a_forged_cookie(diary):
    bench = diary.bench
    revoked, forged, old = (
        signed_in(bench, bench.post("tokens", role="operator")["token"]),
        signed_in(bench),
        signed_in(bench),
    )
    assert {it.get("/").url.path for it in (revoked, forged, old)} == {"/"}
    bench.post("tokens/revoke", id="token-1")
    for cookie in forged.cookies.jar:
        cookie.value = cookie.value.replace("-", "-9", 1)
    assert {it.get("/").url.path for it in (revoked, forged)} == {"/ui/login"}
    diary.wait(hours=13)
    assert old.get("/").url.path == "/ui/login"


@on_sqlite
def test_the_login_names_what_is_wrong_and_leads_nowhere_else(bench):
    assert "wrong" in signed_in(bench, "nope").landing.text
    assert "needs an operator" in signed_in(bench, bench.post("tokens")["token"]).landing.text
    assert signed_in(bench, csrf="").landing.status_code == 403
    assert signed_in(bench, back="//elsewhere.invalid/").landing.url == "http://testserver/"
    assert signed_in(bench, back="/ui/dead").landing.url.path == "/ui/dead"


@on_sqlite
def test_another_site_cannot_sign_an_operator_out(bench):
    browser = signed_in(bench)
    assert browser.post("/ui/logout", headers={"Sec-Fetch-Site": "same-site"}).status_code == 403
    assert browser.get("/").url.path == "/"


@on_sqlite
def test_an_operator_at_work_in_chromium(bench, served, program):
    def fails(_):
        raise PermanentFailure("the disk was full")

    bench.learn(goal(f"Always pin the image. {HOSTILE}"))
    bench.learn(goal(steps=[{"tool": "bash", "input": "ls"}]))
    bench.post("lessons/guard-1/retire")
    bench.post("proposals", title="Use the local mirror", consequence="Builds stall", change="Point npm at it")
    bench.accept(goal("Warm the cache."))
    with pytest.raises(JobFailed):
        bench.run(bench.lease(IMMEDIATE_LEARNING), fails)

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium")).new_page(
            viewport={"width": 375, "height": 700}
        )
        fetched, errors = [], []
        page.on("request", lambda it: fetched.append(it.url))
        page.on("console", lambda it: it.type == "error" and errors.append(it.text))

        def press(name, role="button"):
            page.get_by_role(role, name=name).first.click()

        page.goto(f"{served}/ui/inbox")
        page.get_by_label("Operator's token").fill(bench.backend.settings.token)
        press("Sign in")
        press("Approve")
        expect(page.get_by_role("status")).to_contain_text("PROP-001 is accepted")
        press("Lessons", "link")
        expect(page.get_by_role("main")).to_contain_text("<script>document.title='owned'</script>")
        press("Restore")
        expect(page.get_by_role("status")).to_have_text("guard-1 is active, so agents are told it.")
        expect(page).to_have_title("Lessons · Hotwash")
        press("Dead letters", "link")
        expect(page.get_by_role("main")).to_contain_text("the disk was full")
        press("Retry")
        expect(page.get_by_role("status")).to_contain_text("Dead letter 1 is queued again.")
        for path in (*PAGES, "/ui/lessons/guard-1"):
            page.goto(served + path)
            assert page.evaluate("document.documentElement.scrollWidth") <= 375, path
        page.goto(served)
        press("Sign out")
        expect(page).to_have_title("Sign in · Hotwash")
        page.goto(served)
        expect(page).to_have_title("Sign in · Hotwash")

    assert (errors, [it for it in fetched if not it.startswith(served)]) == ([], [])
    bench.work()
    assert (list(bench.statuses().values()), bench.get("proposals")[0]["status"]) == (["active", "active"], "accepted")


@on_sqlite
def test_a_schedule_that_had_nothing_to_do_shows_no_run(bench):
    bench.learn(goal())
    with bench.store.write() as connection:
        connection.execute(insert(schedules).values(name="rotate-questions", last_slot=1_700_000_000))
    assert re.search("rotate-questions</td>.*not needed yet", signed_in(bench).landing.text)
