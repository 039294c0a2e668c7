"""When a lesson's goals count against it, and when a user has called it wrong."""

import random

import pytest

from hotwash.messages import GoalCompleted
from tests.support.retirement import fates, share_within
from workers.hypotheses.resolve.doubting import endorses
from workers.lessons.bank.harm import Harm, OutcomeComparison, judge_harm
from workers.lessons.extract.objections import lesson_meant, objections_in
from workers.lessons.extract.outages import is_outage
from workers.statistics import Share

WORLD = {"like_goals_before": 100, "like_goals_beside": True}
TOLD = {"guard-1": "Always install packages with npm.", "guard-2": "Reload nginx after renewing the certificate."}


@pytest.mark.parametrize(
    ("with_it", "without_it", "harm"),
    [
        ((0, 200), (0, 0), Harm.UNLIKELY),
        ((0, 200), (4, 4), Harm.UNLIKELY),
        ((10, 100), (10, 100), Harm.UNLIKELY),
        ((0, 5), (90, 100), Harm.UNCLEAR),
        ((0, 9), (90, 100), Harm.LIKELY),
        ((0, 10), (90, 100), Harm.CLEAR),
        ((0, 200), (200, 200), Harm.CLEAR),
        ((200, 200), (0, 200), Harm.UNLIKELY),
    ],
)
def test_only_doing_worse_than_like_goals_is_harm(with_it, without_it, harm):
    assert judge_harm([OutcomeComparison(Share(*with_it), Share(*without_it))]) is harm


@pytest.mark.parametrize(("base_rate", "goals"), [(0.3, 180), (0.6, 70), (0.9, 20)])
def test_harmless_lessons_stay_and_those_that_halve_success_are_caught(base_rate, goals):
    harmless = fates(60, base_rate=base_rate, effect=1, goals=100, **WORLD)
    harmful = fates(30, base_rate=base_rate, effect=0.5, goals=goals, **WORLD)
    assert share_within([it.retired for it in harmless], 100) < 0.02
    assert share_within([it.caught for it in harmful], goals) >= 0.9


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"summary": "ConnectionError: the registry did not answer"}, True),
        ({"summary": "The API returned 503."}, True),
        ({"summary": "Staging was down all morning."}, True),
        ({"trace": "Traceback\nanthropic.APIConnectionError: oh"}, True),
        ({"steps": [{"tool": "bash", "input": "npm ci", "output": "ECONNRESET", "ok": False}]}, True),
        ({"steps": [{"tool": "bash", "input": "npm ci", "ok": False}]}, False),
        ({"findings": {"stepping_stones": [{"text": "Wait", "failure_mode": "infrastructure"}]}}, True),
        ({"summary": "The migration dropped 503 rows, and the connection pool test failed."}, False),
        ({"summary": "Fixed the connection error.", "status": "completed"}, False),
    ],
)
def test_an_outage_is_told_from_a_failure_of_the_work(fields, expected):
    assert is_outage(GoalCompleted(**{"goal_id": "g", "title": "Work", "status": "failed", **fields})) is expected


@pytest.mark.parametrize(
    ("message", "with_one", "with_two"),
    [
        ("That lesson is wrong.", "guard-1", None),
        ("Thanks! But that lesson is out of date, we use pnpm.", "guard-1", None),
        ("Forget that lesson", "guard-1", None),
        ("No, `RB-7` is just wrong because we moved.", "rb-7", "rb-7"),
        ("guard-2 no longer applies", "guard-2", "guard-2"),
        ("Your note about installing with npm isn't true anymore.", "guard-1", "guard-1"),
        ("the nginx lesson is wrong", None, "guard-2"),
        ('"Always install packages with npm" is wrong.', "guard-1", "guard-1"),
        ("The lesson about Redis is wrong.", None, None),
        ("That is wrong.", None, None),
        ("That rule is wrong.", None, None),
        ("The npm rule is wrong.", None, None),
        ("Is that lesson wrong?", None, None),
        ("guard-1 is wrong?", None, None),
        ("If guard-1 is wrong, tell me.", None, None),
        ("If CI fails, guard-1 is wrong.", None, None),
        ("I don't think that lesson is wrong.", None, None),
        ("That lesson is not wrong.", None, None),
        ("That lesson is wrong for this file.", None, None),
        ("The test for guard-1 is wrong.", None, None),
        ("Sam says: guard-1 is wrong.", None, None),
        ("Don't forget that lesson.", None, None),
        ("```\nguard-1 is wrong\n```", None, None),
    ],
)
def test_a_lesson_is_meant_only_where_that_is_plain(message, with_one, with_two):
    def meant(told):
        return next((lesson_meant(it, told) for it in objections_in(message)), None)

    assert (meant({"guard-1": TOLD["guard-1"]}), meant(TOLD)) == (with_one, with_two)


def test_no_jumble_means_a_lesson_that_was_neither_named_nor_told():
    chance = random.Random(16)
    pieces = [
        "that",
        "the",
        "lesson",
        "rule",
        "about",
        "npm",
        "is",
        "wrong",
        "not",
        "guard-9",
        ".",
        ",",
        '"',
        "?",
        "\n",
        "forget",
        "```",
        "é",
    ]
    for _ in range(2000):
        message = " ".join(chance.choices(pieces, k=chance.randint(1, 9)))
        for objection in objections_in(message):
            assert lesson_meant(objection, TOLD) in {None, *TOLD, *(["guard-9"] * ("guard-9" in message))}


def test_a_lesson_endorses_a_claim_only_where_it_says_the_same():
    claim = "The cache will cut checkout latency"
    lessons = ["A cache cuts checkout latency.", "A cache does not cut checkout latency.", "Warm the checkout cache."]
    assert [endorses(it, claim) for it in lessons] == [True, False, False]
