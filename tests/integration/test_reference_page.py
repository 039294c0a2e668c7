from playwright.sync_api import expect, sync_playwright

from tests.support.database import on_sqlite


@on_sqlite
def test_the_reference_works_and_fetches_nothing_from_outside(bench, served, program):
    outside, errors = [], []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium")).new_page()
        page.route(lambda url: not url.startswith(served), lambda it: (outside.append(it.request.url), it.abort()))
        page.on("console", lambda it: errors.append(it.text) if it.type == "error" else None)  # What the policy stops.
        page.goto(f"{served}/docs")
        page.get_by_role("button", name="Authorize").first.click()
        page.locator(".auth-container input").fill(bench.backend.settings.token)
        page.locator(".auth-container button.authorize").click()
        page.locator(".auth-container button.btn-done").click()
        page.locator('[data-path="/v1/status"]').click()
        page.get_by_role("button", name="Try it out").click()
        page.get_by_role("button", name="Execute").click()
        expect(page.locator(".live-responses-table")).to_contain_text('"idle"', timeout=60_000)
    assert (outside, errors) == ([], [])
