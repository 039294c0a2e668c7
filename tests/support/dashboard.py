"""An operator at the dashboard, without a browser."""

import html
import re

from fastapi.testclient import TestClient


def csrf_in(page):
    return re.search(r'name="csrf" value="(\w+)"', page.text)[1]


def signed_in(bench, token=None, **form):
    browser = TestClient(bench.serve)
    browser.portal = bench.http.portal
    fields = {"token": token or bench.backend.settings.token, "csrf": csrf_in(browser.get("/ui/login")), **form}
    browser.landing = browser.post("/ui/login", data=fields)
    return browser


def form_of(page, label):
    """Return the address and the hidden fields of the page's first form with this button."""
    form = next(it for it in page.text.split("<form")[1:] if f">{label}</button>" in it.partition("</form>")[0])
    fields = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form.partition("</form>")[0])
    return html.unescape(re.search(r'action="([^"]*)"', form)[1]), {name: html.unescape(it) for name, it in fields}


def press(browser, page, label, **typed):
    """Send a form of a page, which may be a path to load first, and return the tone and the text of the answer."""
    action, fields = form_of(browser.get(page) if isinstance(page, str) else page, label)
    answer = browser.post(action, data=fields | typed)
    tone, text = re.search(r'id="said"(?: class="flash (\w+)")?[^>]*>([^<]*)', answer.text).groups()
    return tone or "bad", html.unescape(text)
