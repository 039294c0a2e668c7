"""Real clicks in Chromium: double ones, those on a page that is out of date, and signing out."""

import random
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.dashboard import Desk, signed_in
from tests.support.database import on_sqlite
from workers.admin.tables import dashboard_sessions, decision_receipts
from workers.interfaces import pages

expect.set_options(timeout=30_000)
LESSON = "lessons/guard-1"
# Where the button is, its label, and what the page must then say. They run in order, on what `lay_out` has made.
BUTTONS = [
    ("inbox?only=approvals", "Approve", "is accepted. The goal"),
    ("inbox?only=approvals", "Defer", "is deferred."),
    ("inbox?only=approvals", "Dismiss", "is dismissed."),
    ("inbox?only=accepted", "Mark resolved", "is resolved."),
    ("inbox?only=conflicts", "Keep guard-10", "guard-11 is retired"),
    ("inbox?only=conflicts", "Keep guard-9", "guard-8 is retired"),
    ("inbox?only=conflicts", "Keep both", "guard-7 is active"),
    ("inbox?only=rivals", "Keep guard-18", "guard-19 is retired"),
    ("inbox?only=rivals", "Keep guard-17", "guard-16 is retired"),
    ("inbox?only=rivals", "Keep both", "no longer told as being in conflict"),
    ("inbox?only=doubts", "It still holds", "is no longer in doubt"),
    ("inbox?only=doubts", "Retire", "is retired"),
    ("inbox?only=quarantine", "Release", "is active"),
    ("inbox?only=quarantine", "Retire", "is retired"),
    ("inbox?only=goals", "Try again", "is open"),
    ("inbox?only=goals", "Approve", "is open"),
    ("inbox?only=goals", "Drop", "is dropped"),
    ("inbox?only=links", "Confirm", "The link is confirmed."),
    ("inbox?only=links", "Reject", "The link is rejected."),
    ("dead", "Retry", "is queued again"),
    ("dead", "Yes, delete", "is deleted"),
    ("lessons?status=retired", "Restore", "is in quarantine"),
    ("lessons/guard-5", "Keep it, and retire guard-4", "guard-4 is retired"),
    ("lessons/guard-2", "Undo the merge", "guard-3 is no longer merged"),
    (LESSON, "Make it block", "now blocks"),
    (LESSON, "Stop blocking", "no longer blocks"),
    (LESSON, "Pin", "is pinned"),
    (LESSON, "Unpin", "is no longer pinned"),
    (LESSON, "Save", "has new words"),
    (LESSON, "Move", "now holds only in the project"),
    (LESSON, "Make it hold everywhere", "now holds everywhere"),
    (LESSON, "Retire", "is retired"),
    (LESSON, "Restore", "is active"),
    ("lessons/new", "Add the lesson", "is added"),
]
TYPED = {
    "Save": ("textarea", "Never restart anything at noon."),
    "Move": ("[name=project]", "shop"),
    "Add the lesson": ("textarea", "Never force-push to main."),
}


@pytest.fixture(scope="module")
def chromium(program):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


def stop_the_shield(page):
    """Make time stand still for the shield against a second click, so that a slow machine cannot outlast it."""
    page.animations = page.context.new_cdp_session(page)
    page.animations.send("Animation.setPlaybackRate", {"playbackRate": 0})


@pytest.fixture
def operator(chromium, bench, served):
    """Open a browser of its own on a path, with a session of its own."""
    contexts = []

    def open_page(path, **options):
        contexts.append(chromium.new_context(**options))
        page = contexts[-1].new_page()
        stop_the_shield(page)
        cookies = signed_in(bench).cookies.items()
        contexts[-1].add_cookies([{"name": name, "value": value, "url": served} for name, value in cookies])
        page.goto(f"{served}/ui/{path}")
        return page

    yield open_page
    for context in contexts:
        context.close()


def double_click(page, label, *, then, gap=150):
    """Click twice on one spot, and again once `then` shows, as the second click may come before the answer or after."""
    button = page.get_by_role("button", name=label, exact=True).first
    button.scroll_into_view_if_needed()
    box = button.bounding_box()
    spot = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.click(*spot)
    page.wait_for_timeout(gap)
    page.mouse.click(*spot)
    expect(then).to_be_visible()
    page.wait_for_load_state()
    page.mouse.click(*spot)
    return box


def lay_out(desk):
    """Give each list one more row than its buttons use up, for a stray click to land on."""
    desk.lesson()
    for status in ["merged", *["contested"] * 4, *["active"] * 4]:
        desk.pair(status)
    for make in (desk.doubted, desk.held, desk.held_goal, desk.link, desk.proposal, desk.dead_job):
        for _ in range(3):
            make()
    desk.failed_step()
    desk.proposal()
    desk.proposal(then="accept")


def test_the_double_clicks_cover_every_label_that_a_decision_has():
    source = "".join(it.read_text() for it in Path(pages.__file__).parent.glob("templates/dashboard/*.html"))
    labels = set(re.findall(r'button\((?:[^()"]|"[a-z]+")*"([A-Z][^"]*)"', source))
    labels |= set(re.findall(r"<button[^>]*>([A-Z][^<]*)<", source)) - {"Sign in", "Sign out", "Search"}
    assert labels == {re.sub(r"guard-\d+", "", label) for _, label, _ in BUTTONS}


def test_a_double_click_on_any_button_decides_once_and_says_so(bench, served, operator):
    lay_out(Desk(bench))
    page, gaps = operator("inbox"), random.Random(20)
    for number, (path, label, words) in enumerate(BUTTONS, 1):
        page.goto(f"{served}/ui/{path}")
        page.evaluate("document.querySelectorAll('main details:not(.menu)').forEach(it => it.open = true)")
        if label in TYPED:
            page.locator(TYPED[label][0]).fill(TYPED[label][1])
        is_in_a_list = not path.startswith("lessons/")
        box = double_click(page, label, then=page.locator(".flash"), gap=gaps.randint(100, 200))
        expect(page.locator(".flash.good")).to_contain_text(words)
        if is_in_a_list:
            assert page.get_by_role("button", name=label, exact=True).first.bounding_box() == box, label
        assert (page.get_by_role("alert").count(), bench.count(decision_receipts)) == (0, number), label
    assert [it["status"] for it in bench.get("lessons/guard-1")["history"]].count("retired") == 1


@pytest.mark.parametrize("options", [{"java_script_enabled": False}, {"viewport": {"width": 390, "height": 700}}])
@on_sqlite
def test_a_double_click_releases_one_lesson_with_no_script_and_on_a_phone(bench, operator, options):
    desk = Desk(bench)
    names = [desk.held() for _ in range(3)]
    page = operator("inbox", **options)
    for released in (1, 2):
        page.reload()
        double_click(page, "Release", then=page.get_by_role("status"))
        assert desk.status(*names) == ["quarantined"] * (3 - released) + ["active"] * released


@on_sqlite
def test_rows_that_are_decided_at_once_each_get_their_own_answer(bench, operator):
    desk = Desk(bench)
    names = [desk.held() for _ in range(4)]
    page = operator("inbox")
    page.get_by_role("button", name="Retire").evaluate_all("all => all.forEach(it => it.click())")
    expect(page.get_by_role("status")).to_have_text([f"{it} is retired, so no agent is told it." for it in names[::-1]])


@on_sqlite
def test_the_page_after_a_form_takes_no_click_for_a_moment(bench, operator):
    page = operator(f"lessons/{Desk(bench).lesson()}")
    double_click(page, "Pin", then=page.get_by_role("status"))
    # The message moves the buttons down, so aim at one: on another screen it could be under the pointer.
    page.get_by_role("button", name="Retire").click(force=True)
    expect(page.get_by_role("status")).to_contain_text("guard-1 is pinned")
    assert bench.count(decision_receipts) == 1
    assert page.locator(".shield").evaluate("it => getComputedStyle(it).animationDelay") == "0.6s"
    page.animations.send("Animation.setPlaybackRate", {"playbackRate": 1})
    page.get_by_role("button", name="Unpin").click()
    expect(page.get_by_role("status")).to_have_text("guard-1 is no longer pinned.")


@pytest.mark.parametrize("status", ["contested", "active"])
def test_two_operators_who_keep_opposite_sides_retire_one_lesson(bench, operator, status):
    desk = Desk(bench)
    names = desk.pair(status)
    one, another = operator("inbox"), operator("inbox")
    one.get_by_role("button", name="Keep guard-2").click()
    expect(one.get_by_role("status")).to_contain_text("guard-1 is retired")
    expect(one.locator("nav .count, .filters span")).to_have_text(["0"] * 3)
    another.get_by_role("button", name="Keep guard-1").click()
    expect(another.get_by_role("alert")).to_contain_text(re.compile("Nothing was changed.* guard-1 is retired"))
    assert desk.status(*names) == ["retired", "active"]


def test_a_copied_cookie_is_no_use_after_signing_out_even_from_an_older_tab(bench, make_bench, served, operator):
    name = Desk(bench).held()
    old_tab = operator("inbox")
    copies = [old_tab.context.cookies()]
    new_tab = old_tab.context.new_page()
    stop_the_shield(new_tab)
    new_tab.goto(f"{served}/ui/login?back=/ui/inbox")
    new_tab.get_by_label("Operator's token").fill(bench.backend.settings.token)
    double_click(new_tab, "Sign in", then=new_tab.get_by_role("button", name="Sign out"))
    expect(new_tab).to_have_title("Inbox · Hotwash")
    copies.append(old_tab.context.cookies())
    thief = operator("inbox")
    thief.context.add_cookies(copies[-1])
    thief.reload()
    expect(thief).to_have_title("Inbox · Hotwash")

    sessions = bench.count(dashboard_sessions)
    double_click(old_tab, "Sign out", then=old_tab.get_by_label("Operator's token"))
    assert bench.count(dashboard_sessions) == sessions - 1
    bench.state = make_bench().state  # As after a restart.
    thief.get_by_role("button", name="Release").click()
    expect(thief).to_have_title("Sign in · Hotwash")
    for cookies in copies:
        thief.context.add_cookies(cookies)
        thief.goto(served)
        expect(thief).to_have_title("Sign in · Hotwash")
    assert bench.get(f"lessons/{name}")["status"] == "quarantined"
