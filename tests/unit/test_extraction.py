import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotwash import GoalCompleted
from workers.judgement.sentences import MAX_SENTENCE_LENGTH, paragraphs
from workers.judgement.words import identifiers, normalise, terms
from workers.lessons.extract.drafts import offered_lessons
from workers.lessons.extract.extraction import MAX_LESSONS_PER_TEXT, extract


def found(text, *, failed=True, **options):
    return [(lesson.kind, lesson.text) for lesson in extract(text, failed=failed, **options).lessons]


@pytest.mark.parametrize(
    ("kind", "lesson"),
    [
        ("reasoning", "The upload failed because the bucket is in another region."),
        ("reasoning", "The sort was unstable due to a missing tie-breaker."),
        ("reasoning", "I should have read the changelog before the upgrade."),
        ("reasoning", "The parser does not handle quoted commas."),
        ("reasoning", "I compared the ids as strings instead of as numbers."),
        ("guardrail", "Next time, drain the node before rebooting it."),
        ("guardrail", "I will ask for the order number before looking up a refund."),
        ("guardrail", "Never run VACUUM FULL during office hours."),
        ("guardrail", "Migrations must run before the new pods start."),
        ("guardrail", "Don’t deploy on a red build."),
    ],
)
def test_only_the_sentence_that_carries_the_lesson_is_taken(kind, lesson):
    assert found(f"Started at nine. {lesson} Told the team in chat.") == [(kind, lesson)]


def test_a_cause_comes_with_its_symptom_and_its_remedy():
    lesson = "The migration timed out. Root cause: a lock on orders. Fixed by building the index concurrently."
    assert found(f"Began the release. {lesson} All is well now.", failed=False) == [("reasoning", lesson)]


def test_a_rule_stands_alone_so_that_other_stories_can_strengthen_it():
    assert found("The disk filled because logs were not rotated. Always set a size limit on logs.") == [
        ("guardrail", "Always set a size limit on logs."),
        ("reasoning", "The disk filled because logs were not rotated."),
    ]


def test_markdown_is_read_as_prose():
    summary = (
        "## Root cause\n\nThe **cache key** ignored the locale, e.g. `de-DE`, and so visitors in other countries\n"
        "got English pages.\n\n```\nnever print(this)\n```\n- Always include the locale in cache keys.\n- Closed it."
    )
    assert [text for _, text in found(summary)] == [
        "Always include the locale in cache keys.",
        "The cache key ignored the locale, e.g. `de-DE`, and so visitors in other countries got English pages.",
    ]


@pytest.mark.parametrize("failed", [True, False])
@pytest.mark.parametrize(
    "summary",
    [
        "All tests pass.",
        "Deployed v2.3 to production. 42 passed, 0 failed.",
        "Checked the config and found no issues.",
        "It failed because of an error.",
        "The build broke. Root cause unknown so far.",
        "I will try harder next time.",
        "Why does the cache miss so often, because of the locale?",
        "Never mind, the queue was empty.",
        "Your refund was delayed because the bank rejected the transfer. Let me know if you need anything else!",
        "I'm sorry, but basic fares cannot be changed due to airline policy. Passengers must rebook online.",
        "Sync failed. I will retry the upload tomorrow morning.",
        "Ticket 5512 must be reviewed by the security team.",
        "Do not merge the branch until Friday.",
        "Added validation: passwords must be at least 12 characters.",
        "Your refund failed because the card on file has expired.",
        "I will send the invoice to your billing address.",
        "Don't hesitate to reach out about the booking.",
    ],
)
def test_no_lesson(summary, failed):
    extraction = extract(summary, failed=failed)
    assert extraction.lessons == []
    assert extraction.why_none


def test_a_cause_in_a_goal_that_went_well_needs_trouble_or_a_success_to_explain():
    assert found("Skipped the export because the table was unchanged.", failed=False) == []
    assert found("Batching worked because each round trip costs 40 ms.", failed=False)


@pytest.mark.parametrize(
    "lesson",
    [
        'The customer said "thank you", but I cancelled the wrong order because two had one date.',
        "Pods were OOMKilled at 512Mi. Raising the limit to 1Gi solved the problem.",
        "I pushed to main and wiped two commits. Never do that again.",
        "The vendor API silently truncates names at 64 bytes.",
        "The apply failed because a stale lock was held. Run terraform force-unlock first.",
    ],
)
def test_other_ways_to_say_it(lesson):
    assert [text for _, text in found(lesson, failed=False)] == [lesson]


def test_sections_and_lists():
    sections = "## What went wrong\nThe index build locked orders.\n\n## Fix\nRebuilt the index concurrently."
    assert found(sections) == [("reasoning", "The index build locked orders. Rebuilt the index concurrently.")]
    listed = "Lessons learned:\n- Pin psycopg below 3.2.\n- The replica lags at night.\n\nShipped the release."
    assert found(listed, failed=False) == [
        ("guardrail", "Pin psycopg below 3.2."),
        ("reasoning", "The replica lags at night."),
    ]


def test_a_trace_of_json_is_read_by_its_strings():
    trace = [{"role": "tool", "content": "Error: connection refused\nFixed by opening port 5432 in the firewall"}]
    [draft] = offered_lessons(GoalCompleted(goal_id="g", title="t", trace=trace)).drafts
    assert draft.text == "Error: connection refused. Fixed by opening port 5432 in the firewall"


def test_a_short_finding_does_not_hide_a_longer_rule():
    goal = GoalCompleted(goal_id="g", title="t", summary="Never migrate orders without a backup.", findings=["backup"])
    assert len(offered_lessons(goal).drafts) == 2


def test_a_real_finding_survives_a_polite_ending():
    cause = "The login test was flaky because the cookie was set after the redirect."
    assert found(f"{cause} Let me know if you want more detail.", failed=False) == [("reasoning", cause)]


@pytest.mark.parametrize(
    "gotcha",
    [
        "The connection refused error was fixed by raising the backlog size.",
        "Gotcha: the staging API truncates names at 64 bytes.",
        "The TZ env var was missing on the runner.",
    ],
)
def test_each_family_of_gotcha_counts_even_in_a_routine_outcome(gotcha):
    [draft] = offered_lessons(GoalCompleted(goal_id="g", title="Sync", outcome_class="routine", summary=gotcha)).drafts
    assert (draft.text, draft.tags, draft.when_to_use) == (gotcha, ("ops-gotcha",), "Sync")


def test_a_routine_outcome_is_not_searched_for_weaker_cues_unless_it_failed():
    routine = {"goal_id": "g", "title": "t", "outcome_class": "routine", "summary": "Slow because the cache was cold."}
    assert offered_lessons(GoalCompleted(**routine)).drafts == []
    assert len(offered_lessons(GoalCompleted(**routine, status="failed")).drafts) == 1


def test_a_finding_that_the_summary_repeats_is_offered_once():
    rule = "Never reuse a build folder."
    goal = GoalCompleted(goal_id="g", title="t", summary=f"Oops. {rule}", findings={"lessons": [rule, rule.upper()]})
    assert [(draft.kind, draft.judged_by) for draft in offered_lessons(goal).drafts] == [("guardrail", "agent")]


def test_normalising_ignores_form_but_not_meaning():
    assert normalise("  Use `UTC`\n everywhere. ") == normalise("use utc everywhere")
    assert normalise("Keep x < 1") != normalise("Keep x > 1")
    assert normalise("Use port 80") != normalise("Use port 8080")


def test_words():
    assert set(terms("The maxRetries of retried jobs")) == {"max", "retri", "job", "=maxretries"}
    assert terms("数据库") == ["数据", "据库"]
    text = "ORA-00942, E0277, ECONNRESET, KeyError, os.path, max_age, HTTP 429; not 10am, 425 degrees or well-known"
    assert identifiers(text) == {"=ora-00942", "=e0277", "=econnreset", "=keyerror", "=os.path", "=max_age", "429"}


PIECES = [
    "Never ",
    "because ",
    "the cache ",
    "failed",
    "locks ",
    ". ",
    "\n",
    "- ",
    "# ",
    "`",
    "```",
    ":",
    "But ",
    "**",
    "x" * 300,
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=40).map("".join), st.booleans())
def test_any_text_gives_a_few_short_lessons_or_a_reason(text, is_log):
    assert all(len(sentence) <= MAX_SENTENCE_LENGTH for _, sentences in paragraphs(text) for sentence in sentences)
    extraction = extract(text, failed=True, is_log=is_log)
    assert bool(extraction.lessons) != bool(extraction.why_none)
    assert len(extraction.lessons) <= MAX_LESSONS_PER_TEXT
    assert all(0 < len(lesson.text) <= 3 * MAX_SENTENCE_LENGTH for lesson in extraction.lessons)
