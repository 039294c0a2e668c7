"""An operator at the dashboard, and things for them to decide."""

import html
import itertools
import re

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import insert, update

from tests.support.bench import goal
from workers.beliefs.tables import links
from workers.delivery.kinds import IMMEDIATE_LEARNING
from workers.delivery.runner import JobFailed, PermanentFailure
from workers.goals.tables import goals
from workers.judgement.words import belief_id
from workers.lessons import lifecycle
from workers.lessons.queries import find_lesson
from workers.lessons.responses import LessonStatus
from workers.lessons.rows import Cause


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


def texts_in(page, pattern):
    """Return what a pattern's group matches in a page's main part."""
    return [html.unescape(it) for it in re.findall(pattern, page.text.partition("<main")[2])]


def words_of(page):
    """Return a page's main part as the words that it shows, with one space between them."""
    without_inline_tags = re.sub(r"</?(?:b|code)\b[^>]*>", "", page.text.partition("<main>")[2])
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", without_inline_tags)).split())


class Desk:
    """Puts things before an operator. It needs no model, as it gives the verdicts itself."""

    def __init__(self, bench):
        self.bench, self._numbers = bench, itertools.count(1)

    def lesson(self, **fields):
        text = f"Never restart host {next(self._numbers)} at noon."
        self.bench.accept(goal(text, **fields))
        self.bench.work(IMMEDIATE_LEARNING)
        return next(it["id"] for it in self.bench.get("lessons") if it["text"] == text)

    def held(self):
        return self.lesson(origin="external-content")

    def doubted(self):
        self.bench.post(f"lessons/{(name := self.lesson())}/wrong", said_by="agent")
        return name

    def pair(self, status):
        """Return a lesson, and a later one that yields to it with this status."""
        names = self.lesson(), self.lesson()
        with self.bench.store.change("default") as change:
            first, second = (find_lesson(change.connection, "default", it) for it in names)
            why = {"cause": Cause.CONTRADICTION, "reason": "the test says so"}
            lifecycle.set_status(change, second, LessonStatus(status), **why, yields_to=first.id)
        return names

    def proposal(self, then=None):
        number = next(self._numbers)
        idea = {"title": f"Use mirror {number}", "consequence": "Builds stall", "change": f"Point npm at {number}"}
        name = self.bench.post("proposals", **idea)["id"]
        then and self.bench.post(f"proposals/{name}/{then}")
        return name

    def held_goal(self):
        found = {"discoveries": [f"Sign up for newsletter {next(self._numbers)}"]}
        self.bench.learn(goal(origin="external-content", findings=found))

    def failed_step(self):
        title = f"Copy disk {next(self._numbers)}"
        self.bench.post("goals", goals=[{"title": title}])
        with self.bench.store.change("default") as change:
            change.connection.execute(update(goals).filter_by(title=title).values(status="failed", is_step=True))

    def link(self):
        claims = [f"Cache {next(self._numbers)} is safe" for _ in range(2)]
        said = [{"claim": it, "truth_value": "T", "confidence": 0.9, "source": it} for it in claims]
        self.bench.learn({"type": "beliefs.observed", "claims": said})
        link = {"first_id": belief_id(claims[0]), "second_id": belief_id(claims[1]), "relation": "contradicts"}
        with self.bench.store.write() as connection:
            connection.execute(insert(links).values(namespace="default", status="likely", **link))

    def dead_job(self):
        def fails(_):
            raise PermanentFailure("the disk was full")

        self.bench.accept(goal("Warm the cache."))
        with pytest.raises(JobFailed):
            self.bench.run(self.bench.lease(IMMEDIATE_LEARNING), fails)

    def status(self, *names):
        return [self.bench.get(f"lessons/{it}")["status"] for it in names]
