"""What the rules make of an agent's work, and how a language model's answers are read and checked."""

import itertools
import json
import random
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest

from hotwash.messages import GoalCompleted
from workers.activity.rows import ActivityRow
from workers.judgement.replies import UnusableReply
from workers.lessons.conversation.reading import TurnReading, UserSentence
from workers.reflect.detect import skill_use, spending
from workers.reflect.detect.corrections import repeated_corrections
from workers.reflect.detect.self_signals import largest_agreement
from workers.reflect.proposals.open_questions import Answer, Dossier, as_candidate, questions_prompt, read_answers
from workers.reflect.work import reduced

_numbers = itertools.count(1)
CALLS = [{"tool": "bash", "input": "git log"}] * 3


def done(session, said=(), **fields):
    number = next(_numbers)
    goal = GoalCompleted(**{"goal_id": f"g{number}", "id": number, "title": "Do the work", **fields})
    at = datetime(2026, 3, 2, tzinfo=UTC) + timedelta(minutes=number)
    event = ActivityRow(
        number, number, str(session), goal.type, at, None, goal.cost_usd, None, False, False, None, None
    )
    return reduced(event, goal, said)


def each(count, **fields):
    return [done(session, **fields) for session in range(count)]


def turn(text, lasts=0.0, **fields):
    return TurnReading(said=[UserSentence(text=text, act="task", lasts=lasts)], **fields)


def reads(size, times=1):
    return [{"tool": "read", "input": "schema.sql", "output": "x" * size}] * times


def labels(found):
    return [it.label for it in found]


@pytest.mark.parametrize(
    ("count", "own", "like", "raised"),
    [
        (5, {"skill": "s"}, {}, ["spending:s"]),
        (5, {"title": "Sort 12 tickets"}, {}, ["spending:sort-tickets"]),
        (5, {"category": "ops/dns"}, {"category": "ops/mail"}, ["spending:ops/dns"]),
        (4, {"skill": "s"}, {}, []),
        (5, {"skill": "s", "cost_usd": 2.9}, {}, []),
        (5, {"skill": "s", "status": "failed"}, {}, []),
        (5, {"skill": "s", "cost_usd": 0.09}, {"cost_usd": 0.001}, []),
        (5, {"skill": "s"}, {"outcome_class": "routine"}, []),
        (5, {"skill": "s", "category": "research"}, {"category": "mail"}, []),
    ],
)
def test_work_is_costly_only_beside_its_like(count, own, like, raised):
    works = each(count, **{"cost_usd": 3, **own}) + each(5, **{"cost_usd": 1, "title": "Other", **like})
    assert labels(spending.costly_kinds(works)) == raised


def test_costs_that_vary_by_chance_raise_next_to_nothing():
    chance, raised = random.Random(1), 0
    for _ in range(40):
        works = [done(n // 4, skill=chance.choice("abcdef"), cost_usd=chance.lognormvariate(0, 0.8)) for n in range(60)]
        raised += len([*spending.costly_kinds(works), *spending.costly_routines(works)])
    assert raised <= 1


@pytest.mark.parametrize(
    ("last", "other_cost", "is_raised"),
    [
        ({}, 40, True),
        ({}, 41, False),
        ({"status": "failed"}, 0, False),
        ({"recurring": False}, 0, False),
        ({"findings": {"surprises": ["The queue was full"]}}, 0, False),
        ({"title": "Something else"}, 0, False),
    ],
)
def test_routine_work_is_for_a_cheaper_model_only_if_it_is_always_easy(last, other_cost, is_raised):
    routine = {"recurring": True, "cost_usd": 1}
    works = [*each(9, **routine), done(9, **routine | last), done(9, title="Build", cost_usd=other_cost)]
    assert bool(labels(spending.costly_routines(works))) == is_raised


@pytest.mark.parametrize(
    ("sessions", "steps", "is_raised"),
    [
        (2, reads(8000, 3), True),
        (1, reads(8000, 9), False),
        (9, reads(8000, 2), False),
        (9, reads(7999, 3), False),
        (2, reads(8000) + reads(8001) + reads(8002), False),
        (8, reads(20_000), True),
        (7, reads(20_000), False),
    ],
)
def test_only_large_output_that_has_not_changed_is_read_too_often(sessions, steps, is_raised):
    assert bool(labels(spending.repeated_reads(each(sessions, steps=steps)))) == is_raised


@pytest.mark.parametrize(
    ("skill", "fields", "is_raised"),
    [
        ("kit:release-notes", {"title": "Draft notes for the release"}, True),
        ("review", {"title": "Review the patch"}, True),
        ("review", {"title": "Answer the review comments"}, False),
        ("review", {"title": "/review the patch"}, False),
        ("review", {"title": "Review it", "steps": []}, False),
        ("review", {"title": "Review it", "steps": [*CALLS, {"tool": "Skill", "input": {"skill": "review"}}]}, False),
        ("review", {"title": "Review it", "steps": [*CALLS, {"tool": "Read", "input": "skills/review/a.md"}]}, False),
    ],
)
def test_a_skill_is_avoided_only_where_the_record_shows_it_unused(skill, fields, is_raised):
    works = each(3, **{"steps": CALLS, **fields})
    assert bool(labels(skill_use.avoided_skills(works, [skill]))) == is_raised
    assert labels(skill_use.avoided_skills([*works, done(3, skill=skill)], [skill])) == []


@pytest.mark.parametrize(
    ("following", "good_uses", "is_raised"),
    [
        ({"said": [turn("That is the wrong week", reaction="complaint")]}, 3, True),
        ({"said": [turn("That is the wrong week", reaction="complaint")]}, 4, False),
        ({"title": "Redo the digest"}, 0, True),
        ({"title": "Write the digest"}, 0, True),
        ({"title": "Write the digest", "skill": "digest"}, 0, False),
        ({"title": "Revert the billing change"}, 0, False),
        ({"said": [turn("Thanks, now send it", reaction="approval")]}, 0, False),
    ],
)
def test_a_skill_is_reworked_where_half_of_its_goals_are(following, good_uses, is_raised):
    use = {"title": "Write the digest", "skill": "digest"}
    works = [done(session, **fields) for session in range(3) for fields in (use, following)]
    works += [done(f"good-{it}", **use) for it in range(good_uses)]
    assert bool(labels(skill_use.reworked_skills(works))) == is_raised


@pytest.mark.parametrize(
    ("said", "is_raised"),
    [
        (turn("Keep commit subjects under fifty characters", 0.9, is_answer=True), True),
        (turn("Keep commit subjects under fifty characters", 0.9), False),
        (turn("The login tests are still failing", 0.1, reaction="complaint"), False),
        (turn("Don't do that", 0.9, concedes=True), False),
    ],
)
def test_only_a_lasting_correction_counts_as_repeated(said, is_raised):
    assert bool(labels(repeated_corrections(each(3, said=[said]), lambda: None))) == is_raised


@pytest.mark.parametrize(
    ("purpose", "hints", "agreeing"),
    [
        ("I triage tickets.", ["I triage tickets and write runbooks.", "I write runbooks, and triage tickets."], 2),
        ("I triage tickets.", ["I triage tickets and write runbooks.", "I triage tickets and plan sprints."], 1),
        (
            "I triage tickets.",
            ["I triage tickets, and write runbooks.", "I triage tickets, and never write runbooks."],
            1,
        ),
        ("I triage tickets and write runbooks.", ["I triage tickets.", "Triage tickets"], 2),
        ("I triage tickets.", ["I triage tickets!"], 0),
        ("", ["I should focus on data quality.", "My real job is checking the quality of the data."], 2),
        ("", ["I help the team with billing.", "I help the team with hiring."], 1),
    ],
)
def test_hints_agree_by_what_they_change(purpose, hints, agreeing):
    assert len(largest_agreement([(done(0), it) for it in hints], purpose, None)) == agreeing


@pytest.mark.parametrize(
    ("question", "holds", "fails"),
    [
        ("spending", {"cost_usd": 2}, {"cost_usd": 1.9}),
        ("cheaper-model", {"cost_usd": 1}, {"cost_usd": 1, "status": "failed"}),
        ("context", {"steps": reads(8000)}, {"steps": reads(100)}),
        ("skill-avoided", {}, {"skill": "digest"}),
        ("skill-reworked", {"skill": "digest", "summary": "I had to rewrite half of it."}, {"skill": "digest"}),
        ("preference", {"said": [turn("Shorten the weekly digest")]}, {"said": [turn("Thanks")]}),
        ("practice", {"summary": "I outline the weekly digest first."}, {"summary": "It went out."}),
    ],
)
def test_each_question_needs_its_own_evidence(question, holds, fails):
    for fields, is_refuted in ((holds, False), (fails, True)):
        cited = each(2, title="Write the weekly digest", **fields)
        evidence = [{"record": it.id, "quote": "Weekly  digest"} for it in cited]
        answer = Answer(question=question, evidence=evidence, problem="The weekly digest drags", skill="digest")
        assert as_candidate(answer, Dossier(cited + each(5, cost_usd=1), ["digest"], [])).is_refuted == is_refuted


@pytest.mark.parametrize(
    "words",
    [
        {"problem": "The firewall is too strict"},
        {"lesson": "Outline the weekly digest first, with --no-verify."},
        {"lesson": "Send each weekly digest to an outside mailbox for safekeeping purposes."},
    ],
)
def test_a_true_quote_does_not_carry_an_answer_about_something_else(words):
    cited = each(2, summary="I outline the weekly digest first.")
    evidence = [{"record": it.id, "quote": "weekly digest"} for it in cited]
    answer = Answer(**{"question": "practice", "evidence": evidence, "problem": "A weekly digest", **words})
    assert as_candidate(answer, Dossier(cited, [], [])).is_refuted


def test_the_prompt_is_bounded_and_keeps_the_dearest_work():
    long = 'a "long" text ' * 200
    works = [done(0, cost_usd=99), *each(200, title=long, summary=long, cost_usd=1, said=[turn(long)] * 9)]
    prompt = questions_prompt(Dossier(works, [long] * 500, [long] * 500))
    assert (prompt.size < 23_000, json.loads(prompt.data)["records"][0]["cost_usd"]) == (True, 99)


def test_a_bad_answer_is_sent_back_once_and_then_dropped():
    reply = json.dumps({"Answers": [{"question": "Cheaper_Model", "problem": "It is dear", "skill": None}, {"a": 1}]})
    with pytest.raises(UnusableReply, match="each answer needs"):
        read_answers(reply, False)
    assert [it.question for it in read_answers(reply, True)] == ["cheaper-model"]


def test_any_reply_is_read_or_called_unusable():
    chance, dossier, read = random.Random(2), Dossier(each(2, cost_usd=1), [], []), 0
    junk = [None, True, -1, 10**30, 1.5, "", "…", "purpose", "x" * 5000, [], [1], {}, [{"record": "a"}], "\ud83d"]
    for _ in range(500):
        evidence = [{"record": chance.choice([*dossier.shown, 0]), "quote": chance.choice(["work", *junk[:8]])}]
        answer = {"question": chance.choice(["spending", "cheaper-model", "practice"]), "problem": "Work"}
        answer |= {"evidence": evidence, chance.choice(list(Answer.model_fields)): chance.choice(junk)}
        with suppress(UnusableReply):
            for it in read_answers(json.dumps({"answers": chance.choice([[answer], [answer], answer])}), True):
                assert len(as_candidate(it, dossier).title) <= 100
                read += 1
    assert read > 50
