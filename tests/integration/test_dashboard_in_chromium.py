from datetime import timedelta

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.bench import goal
from tests.support.busy import fill
from tests.support.database import on_sqlite
from workers.interfaces.dashboard.views.overview import REFRESH_SECONDS

pytestmark = on_sqlite

CUT_OFF = """[...document.querySelectorAll("html, .scrolls")].filter((it) => it.scrollWidth > it.clientWidth).length"""
COUNT_FETCHES = "{ const real = fetch; window.fetches = 0; window.fetch = (...given) => (fetches++, real(...given)); }"
SET_HIDDEN = """(isHidden) => {
    Object.defineProperty(document, "hidden", { value: isHidden, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
}"""


@pytest.fixture
def page(bench, served, program):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium")).new_page(base_url=served)
        page.clock.install()
        page.goto("/")
        page.get_by_label("Operator's token").fill(bench.backend.settings.token)
        page.get_by_role("button", name="Sign in").click()
        expect(page).to_have_title("Overview · Hotwash")
        yield page


@pytest.fixture
def bench(make_diary):
    diary = make_diary(settle_seconds=0)
    diary.bench.now = diary.now
    return diary.bench


def test_nothing_is_cut_off_on_a_phone_or_a_tablet(bench, page):
    long_word = "quokka" * 8
    fill(bench, bench.now, long_word)
    bench.learn(goal(at=bench.now - timedelta(days=10), steps=[{"tool": "read"}]))  # For the table of weeks.
    paths = ["goals", f"goals?q={long_word}", f"goal?id=upgrade-{long_word}", "lessons", "projects", "calibration"]
    paths += ["aspirations", f"aspiration?id=asp-{long_word}", "notices", "beliefs"]
    for path in ("", *paths, f"beliefs/{bench.get('beliefs')[0]['id']}"):
        assert page.goto(f"/ui/{path}").ok, path
        page.evaluate("document.querySelectorAll('details').forEach((it) => (it.open = true))")
        for width in (390, 1024):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate(CUT_OFF) == 0, (path, width)


def test_the_overview_refreshes_while_it_is_seen_and_keeps_the_menu_and_the_focus(bench, page):
    bench.learn(goal(), goal(namespace="other"))
    page.goto("/")
    page.evaluate(COUNT_FETCHES)
    applied, menu = page.get_by_role("link", name="Messages applied"), page.locator("header .menu")
    menu.locator("summary").click()
    applied.focus()
    bench.learn(goal())
    page.clock.run_for(1000 * REFRESH_SECONDS)
    expect(applied.locator("b")).to_have_text("2")
    expect(applied).to_be_focused()
    expect(menu).to_have_attribute("open", "")

    page.evaluate(SET_HIDDEN, True)
    fetches = page.evaluate("fetches")
    bench.learn(goal())
    page.clock.run_for(3000 * REFRESH_SECONDS)
    assert page.evaluate("fetches") == fetches > 0
    page.evaluate(SET_HIDDEN, False)
    expect(applied.locator("b")).to_have_text("3")

    page.context.clear_cookies()
    page.clock.run_for(1000 * REFRESH_SECONDS)
    expect(page.get_by_role("alert")).to_contain_text("You are signed out.")
