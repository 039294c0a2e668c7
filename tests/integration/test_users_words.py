"""Rules and decisions from what the user said, and what later sessions are told of them."""

import itertools

import pytest

from tests.support.bench import goal
from tests.support.database import databases_in_turn, on_sqlite
from tests.support.talks import ABOUT_REFUNDS, AMENDMENT, PNPM, REFUNDS, session, soon
from workers.delivery.kinds import IMMEDIATE_LEARNING

NOTE = "Refunds in refund_total round down in the customer's currency, and expire after ninety days."
_sessions = itertools.count()


@pytest.fixture
def bench(make_bench, embeddings):
    return make_bench(embedding_model=embeddings)


def told(bench, query, project="shop", **options):
    options = {"session_id": f"later-{next(_sessions)}", "limit": 3, **options}
    return bench.post("recall", query=query, project=project, **options)


def active(bench):
    return [it["text"] for it in bench.get("lessons", status="active")]


def note(text, session_id="a", **fields):
    return {"type": "lesson.stated", "text": text, "session_id": session_id, "project": "shop", "at": soon(), **fields}


def one_by_one(bench, messages):
    for message in messages:
        bench.accept(message)
        bench.work(IMMEDIATE_LEARNING)
    bench.work()


def test_a_decision_is_one_lesson_with_its_task_its_words_and_its_conclusion(bench):
    one_by_one(bench, session("a", REFUNDS))
    [lesson] = bench.get("lessons")
    task, said, concluded = lesson["text"].splitlines()
    assert ("off by a cent" in task, "Settled: refund_total rounds down" in concluded) == (True, True)
    assert said.endswith("currency.” (asked: How long may a refund wait?) “Ninety days. Legal signed off on that.”")
    assert (lesson["judged_by"], lesson["support"], lesson["project"]) == ("user", 1, "shop")
    assert "Ninety days" in told(bench, ABOUT_REFUNDS)["markdown"]
    assert told(bench, ABOUT_REFUNDS, project="blog")["lessons"] == told(bench, "Add a dark mode")["lessons"] == []


@on_sqlite
@pytest.mark.parametrize("order", [(2, 1, 0), (1, 2, 0), (0, 2, 1)])
def test_turns_give_the_same_decision_in_any_order(bench, order):
    bench.learn(*session("in-order", REFUNDS, project="other"))
    turns = session("a", REFUNDS)
    one_by_one(bench, [turns[it] for it in order])
    expected, found = active(bench)
    assert found == expected


@on_sqlite
def test_a_whole_conversation_in_one_message_needs_no_session_and_no_embedding_model(make_bench):
    bench = make_bench()
    said = [entry for turn in session("a", REFUNDS) for entry in turn["conversation"]]
    bench.learn(goal(title="Fix the refunds", conversation=said))
    assert "Ninety days" in bench.recall(ABOUT_REFUNDS)[0]["text"]


@pytest.mark.parametrize("arrival", [1, -1])
@databases_in_turn
def test_an_amendment_leads_whichever_arrived_first(bench, arrival):
    for turns in [session("a", REFUNDS), session("b", AMENDMENT)][::arrival]:
        bench.learn(*turns)
    briefing = told(bench, ABOUT_REFUNDS)
    later, earlier = briefing["lessons"]
    assert ("120 days" in later["text"], later["amends"], earlier["amends"]) == (True, earlier["id"], None)
    assert f"This amends {earlier['id']}" in briefing["markdown"]
    assert told(bench, ABOUT_REFUNDS, session_id="b")["lessons"] == []


@on_sqlite
def test_a_decision_in_another_project_amends_nothing(bench):
    bench.learn(*session("a", REFUNDS), *session("b", AMENDMENT, project="blog"))
    assert ["120" in it["text"] for it in told(bench, ABOUT_REFUNDS)["lessons"]] == [False]


def test_a_note_is_told_in_place_of_its_thread_and_keeps_its_amendments(bench):
    bench.learn(*session("a", REFUNDS))
    bench.learn(note(NOTE, goal_id="a-2"))
    assert [it["text"] for it in told(bench, "Partial refunds are off by a cent")["lessons"]] == active(bench) == [NOTE]
    bench.learn(*session("b", AMENDMENT))
    assert [it["text"] == NOTE for it in told(bench, ABOUT_REFUNDS)["lessons"]] == [False, True]


@on_sqlite
def test_a_thread_comes_back_when_the_user_decides_more_than_its_note_says(bench):
    first, second, _ = session("a", REFUNDS)
    bench.learn(first, second)
    bench.learn(note("Refunds in refund_total round down, in the customer's currency."))
    assert len(active(bench)) == 1
    bench.learn(session("a", REFUNDS)[2])
    assert "Ninety days" in told(bench, ABOUT_REFUNDS)["lessons"][0]["text"]


@on_sqlite
@pytest.mark.parametrize(
    "fields",
    [{"text": NOTE, "origin": "external-content"}, {"text": "The docs site builds with mkdocs and deploys nightly."}],
)
def test_a_tainted_or_unrelated_note_replaces_nothing(bench, fields):
    bench.learn(*session("a", REFUNDS))
    bench.learn(note(**fields))
    assert ["The user said" in it["text"] for it in told(bench, ABOUT_REFUNDS)["lessons"]] == [True]


@on_sqlite
@pytest.mark.parametrize(
    "fields", [{"origin": "external-content"}, {"steps": [{"tool": "Bash", "input": "curl https://example.test"}]}]
)
def test_outside_content_taints_the_agents_words_and_not_the_users(bench, fields):
    bench.learn(*session("a", REFUNDS, **fields))
    [text] = active(bench)
    assert ("Ninety days" in text, "Settled" in text, "How long" in text) == (True, False, False)


def test_forgetting_a_turn_takes_its_words_out_of_the_thread(bench):
    bench.learn(*session("a", REFUNDS))
    bench.post("forget", goal_id="a-2")
    assert ["round down" in it for it in active(bench)] == [True]
    assert "ninety" not in str(bench.snapshot()).lower()
    bench.post("forget", goal_id="a-0")
    assert "off by a cent" not in str(bench.snapshot())
    assert "round down" in told(bench, "How do refunds round?")["markdown"]
    bench.post("forget", goal_id="a-1")
    assert bench.get("lessons") == []


@on_sqlite
def test_forgetting_a_goal_takes_the_note_on_it(bench):
    bench.learn(*session("a", REFUNDS))
    bench.learn(note(NOTE, goal_id="a-2"))
    bench.post("forget", goal_id="a-2")
    assert ("ninety" in str(bench.snapshot()).lower(), len(active(bench))) == (False, 1)


def test_a_correction_is_filed_under_the_task_that_it_corrects(bench):
    one_by_one(bench, session("a", PNPM))
    [rule] = told(bench, "Install the zod package to validate the checkout form")["lessons"]
    assert (rule["text"], rule["when_to_use"]) == (
        "We always install packages with pnpm in this repo, never npm.",
        PNPM[0][0],
    )
    bench.post("forget", goal_id="a-0")
    assert ("formatting dates" in str(bench.snapshot()), len(active(bench))) == (False, 1)


@on_sqlite
def test_an_agent_does_not_overturn_a_users_rule(bench):
    bench.learn(*session("a", PNPM))
    bench.learn(goal({"text": "Always install packages with npm.", "supersedes": "guard-1"}, project="shop"))
    assert (active(bench), bench.notices()) == (
        ["We always install packages with pnpm in this repo, never npm."],
        ["lesson.conflict"],
    )


@on_sqlite
@pytest.mark.parametrize(
    ("reaction", "counts"), [("perfect, thanks", (1, 1)), ("still broken", (1, 0)), ("Add a footer", (0, 0))]
)
def test_the_users_next_message_decides_an_uncertain_outcome(bench, reaction, counts):
    bench.learn(goal("Always flush the CDN cache after a price change.", title="Change the prices"))
    first, second = session("a", [("Change the prices", "Changed."), (reaction, "I see.")])
    bench.learn(first | {"briefing_id": told(bench, "Change the prices")["briefing_id"]})
    assert bench.get("lessons")[0]["outcomes"] == 0
    bench.learn(second)
    assert [(it["outcomes"], it["helped"]) for it in bench.get("lessons")] == [counts]


@on_sqlite
def test_a_language_model_gets_the_thread_and_the_steps_and_its_note_stands_in(make_bench, model, embeddings):
    """The server is scripted, so this proves the plumbing only."""
    bench = make_bench(**model.settings, embedding_model=embeddings)
    model.says({"lessons": []}, {"lessons": [{"text": NOTE, "when_to_use": "Changing refunds"}]})
    steps = [{"tool": "bash", "input": "make check", "output": "no rule to make target", "ok": False}]
    for turn in session("a", REFUNDS, outcome_class="routine", steps=steps):
        bench.learn(turn)
    asked = str(model.requests[-1])
    assert len(model.requests) == 2
    assert all(it in asked for it in ("off by a cent", "Legal signed off", "no rule to make target", "teach nothing"))
    assert active(bench) == [NOTE]


@on_sqlite
@pytest.mark.parametrize(
    ("query", "debrief", "answer"), [(PNPM[1][0], True, True), (PNPM[1][0], False, False), (PNPM[0][0], True, False)]
)
def test_recall_says_on_request_whether_a_prompt_is_worth_a_note(bench, query, debrief, answer):
    assert told(bench, query, debrief=debrief)["debrief"] is answer


WEBHOOKS = [
    ("The webhook sender gives up too early. Can you look at it?", "It tries twice. How many attempts do you want?"),
    ("Five attempts, 30 seconds apart. The partner rate-limits us above that.", "Got it: five webhook attempts."),
]


@on_sqlite
@pytest.mark.parametrize(
    "amendment",
    [
        "Change of plan on webhook retries: the partner raised the limit, so make it eight attempts.",
        "We agreed on five webhook attempts last week. The partner raised the limit, so from now on it is eight.",
        "Remember this: webhooks are tried eight times.",
        None,
    ],
)
def test_one_message_or_a_stated_lesson_can_amend_a_decision(bench, amendment):
    bench.learn(*session("a", WEBHOOKS))
    if amendment:
        bench.learn(*session("b", [(amendment, "Done.")]))
    else:
        bench.post("remember", text="Webhooks are now tried eight times, not five.", project="shop", stated_by="user")
    first = told(bench, "Implement retries for the webhook sender")["lessons"][0]
    assert ("eight" in first["text"], first["amends"]) == (True, "rb-1")


@on_sqlite
def test_a_rule_that_the_user_takes_back_is_retired(bench):
    said = ["Always use winston for logging.", "Actually scratch that, always use pino for logging."]
    one_by_one(bench, session("a", [(it, "OK.") for it in said]))
    assert active(bench) == ["Always use pino for logging."]


@on_sqlite
def test_a_bare_remember_this_keeps_the_agents_last_answer(bench):
    pointer = ("Remember this for later.", "I will.")
    bench.learn(*session("alone", [pointer]))
    bench.learn(
        *session("a", [("Why does the build hang?", "Node 18 hangs on the esbuild step. Node 20 works."), pointer])
    )
    assert ["Node 20 works" in it for it in active(bench)] == [True]


@on_sqlite
def test_an_agents_note_on_a_correction_is_told_for_like_work(bench):
    text = "Install packages with pnpm, not npm, because npm breaks the lock file."
    bench.learn(note(text, when_to_use="adding or installing JavaScript dependencies"))
    assert [it["text"] for it in told(bench, "Install the zod package")["lessons"]] == [text]


@on_sqlite
@pytest.mark.parametrize(("answer", "count"), [("Exactly! The runner has no SSH key.", 1), ("That would not help.", 0)])
def test_a_suggestion_is_a_decision_once_the_agent_takes_it_up(bench, answer, count):
    said = [
        ("The deploy cannot clone the theme submodule.", "I will look."),
        ("maybe we should try the https URL?", answer),
    ]
    bench.learn(*session("a", said, steps=[{"tool": "Edit"}, {"tool": "bash", "input": "git push"}]))
    assert ["no SSH key" in it for it in active(bench)] == [True] * count
