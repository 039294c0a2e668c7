"""A message's project, conversation and steps, and the traces that fill the last two."""

import hashlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotwash import GoalCompleted, InvalidMessage
from hotwash.envelope import seal, seal_json
from hotwash.experience import MAX_ENTRIES, Step, conversation_of, name_in, steps_of
from hotwash.json_input import MAX_MESSAGE_BYTES
from hotwash.redaction import both_ends, redact

BASE = {"goal_id": "g-1", "title": "Deploy"}
TOKEN = "ghp_" + "a1" * 18


def body_of(**fields):
    return json.loads(seal({**BASE, **fields}).body)


def first_releases_hash(**fields):
    """It hashed the new fields as it did any unknown one, and a trace as its text."""
    body = json.dumps({**BASE, "type": "goal.completed", **fields}, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(body.encode()).hexdigest()


def openai_call(arguments, name="bash", output="done"):
    return [
        {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": name, "arguments": arguments}}]},
        {"role": "tool", "tool_call_id": "1", "content": output},
    ]


def anthropic_call(arguments, output, **result):
    return [
        {"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": "Bash", "input": arguments}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": output, **result}]},
    ]


@pytest.mark.parametrize(
    ("fields", "warning"),
    [
        ({"steps": 12}, "'steps' was kept but has no effect, as it is not an object"),
        ({"steps": ["build", "ship"]}, "not an object"),
        ({"steps": [{"name": "build"}]}, "tool is required"),
        ({"steps": False}, "not an object"),
        ({"conversation": "c-17"}, "role is required"),
        ({"conversation": [{"role": "system", "text": "Be brief."}]}, "'user' or 'assistant'"),
        ({"project": {"id": 4}}, "'project' was kept but has no effect"),
        ({"steps": [{"tool": "ls", "outptu": ""}, {"tool": "ls", "outptu": "a"}]}, "nearest known one is 'output'"),
    ],
)
def test_another_shape_is_kept_with_one_warning_and_under_its_old_key(fields, warning):
    envelope = seal({**BASE, **fields})
    assert (envelope.content_hash, len(envelope.warnings)) == (first_releases_hash(**fields), 1)
    assert warning in envelope.warnings[0]


def test_the_right_shape_is_hashed_as_it_came_and_read_leniently():
    fields = {
        "project": " shop ",
        "conversation": {"Role": "USER", "content": 7},
        "steps": [{"Tool": "BASH", "input": ["ls", "a b"]}],
    }
    envelope = seal({**BASE, **fields})
    message = GoalCompleted.model_validate_json(envelope.body)
    assert (envelope.content_hash, envelope.warnings) == (first_releases_hash(**fields), ())
    assert (conversation_of(message)[0].text, steps_of(message)[0].command) == ("7", "ls 'a b'")


@pytest.mark.parametrize(
    "calls",
    [
        anthropic_call({"command": "make"}, [{"type": "text", "text": "Error: no rule"}], is_error=True),
        openai_call('{"command": "make"}', "Bash", "Error: no rule"),
        [
            {"type": "function_call", "call_id": "1", "name": "Bash", "arguments": '{"command": "make"}'},
            {"type": "function_call_output", "call_id": "1", "output": "Error: no rule"},
        ],
    ],
    ids=["anthropic", "openai", "openai responses"],
)
def test_a_trace_of_messages_fills_both_and_keeps_its_old_key(calls):
    asked = {"role": "user", "content": "Build it.<system-reminder>Be brief.</system-reminder>"}
    trace = [{"role": "system", "content": "You help."}, asked, *calls, {"role": "assistant", "content": "It fails."}]
    envelope, body = seal({**BASE, "trace": trace}), body_of(trace=trace)
    assert body["conversation"] == [{"role": "user", "text": "Build it."}, {"role": "assistant", "text": "It fails."}]
    assert body["steps"] == [{"tool": "Bash", "input": {"command": "make"}, "output": "Error: no rule", "ok": False}]
    assert envelope.content_hash == first_releases_hash(trace=body["trace"])
    assert seal(GoalCompleted(**BASE, trace=trace)) == seal_json(envelope.body) == envelope


def test_a_messages_own_lists_stand_over_its_trace():
    body = body_of(trace=[{"role": "user", "content": "Build it."}, *openai_call("make")], conversation=[])
    assert (body["conversation"], body["steps"][0]["input"]) == ([], "make")


def test_a_refused_call_gives_the_users_reason():
    error = "The user doesn't want to proceed with this tool use. To tell you how, the user said:\nUse the script."
    body = body_of(trace=anthropic_call({"command": "make"}, error, is_error=True))
    assert body["conversation"] == [{"role": "user", "text": "Use the script.", "refused": "make"}]
    assert body["steps"][0]["refused"]


@pytest.mark.parametrize("spare", [50, 30_000])
def test_near_the_size_limit_the_latest_entries_are_kept_and_the_service_can_still_name_the_owner(spare):
    trace = [{"role": "user", "content": f"{number} of many words"} for number in range(1000)]
    padding = "x" * (MAX_MESSAGE_BYTES - len(seal({**BASE, "trace": body_of(trace=trace)["trace"]}).body) - spare)
    envelope = seal({**BASE, "trace": trace, "summary": padding})
    body = json.loads(envelope.body)
    assert envelope.content_hash == first_releases_hash(trace=body["trace"], summary=padding)
    assert [it["text"] for it in body.get("conversation", [])][-1:] == (["999 of many words"] if spare > 50 else [])
    assert seal_json(envelope.body, defaults={"namespace": "n" * 9 if spare == 50 else "𠀀" * 200}).namespace


@pytest.mark.parametrize(
    "fields",
    [
        {"project": f"https://me:{TOKEN}@example.org/shop"},
        {"conversation": [{"role": "user", "text": f"Use {TOKEN}. <PRIVATE>a1a1 <private>x</private> a1a1</private>"}]},
        {"steps": [{"tool": "http", "input": {"password": "a1a1"}, "output": "<private>a1a1"}]},
        {"steps": {"<private>a1a1</private>": TOKEN}},
        {"trace": [{"role": "user", "content": "x " * 2490 + TOKEN + " y" * 9000}]},
        {"trace": anthropic_call({"auth": {"api_key": "a1a1"}}, {"secret": "a1a1"})},
        {"trace": openai_call("ls", output="<private>" + "a1a1 " * 2000 + "</private>")},
    ],
)
def test_secrets_and_private_text_are_masked(fields):
    envelope = seal({**BASE, **fields})
    assert "a1a1" not in envelope.body + " ".join(envelope.warnings)


@pytest.mark.parametrize(
    "trace",
    [
        openai_call('{"a": ' + "[" * 900 + "]" * 900 + "}"),
        openai_call('{"a": ' + "[" * 100_000),
        openai_call('{"a": ' + "9" * 4300 + "}"),
        openai_call('{"a\\u0000": "\\ud800", "b": NaN}'),
        openai_call('{"a\\u0000": "\\ud800"}'),
        openai_call("{}", name="a\nb" * 200),
    ],
    ids=["deep", "unclosed", "digits", "nan", "unstorable", "name"],
)
def test_arguments_that_a_message_could_not_hold_still_give_a_step(trace):
    envelope = seal({**BASE, "trace": trace})
    assert seal_json(envelope.body.encode()) == envelope
    assert len(steps_of(GoalCompleted.model_validate_json(envelope.body))) == 1


def test_the_work_of_reading_is_bounded():
    message = {**BASE, "steps": [*[1] * MAX_ENTRIES, {"tool": "last"}]}
    assert "only its last 5,000 entries are read" in seal(message).warnings[0]
    assert [it.tool for it in steps_of(GoalCompleted(**message))] == ["last"]
    assert len(Step(tool="x", output={"k" * 1000: [1] * 2000}).output) < 6000


def test_a_default_project_fills_in_only_where_a_message_has_a_place_for_it_and_names_none():
    def project(message):
        return json.loads(seal(message, defaults={"project": "shop"}).body).get("project")

    cost = {"type": "cost.recorded", "cost_usd": 1, "id": "1"}
    found = map(project, [BASE, GoalCompleted(**BASE), {**BASE, "Project": "blog"}, cost])
    assert list(found) == ["shop", "shop", "blog", None]


def test_a_stated_lessons_project_is_never_dropped_as_that_would_mean_everywhere():
    with pytest.raises(InvalidMessage, match="project must be a name"):
        seal({"type": "lesson.stated", "text": "Pin it.", "project": ["shop"]})


pieces = [
    "<private>",
    "</private>",
    "<pri",
    "vate>",
    "password=",
    TOKEN,
    "\n",
    " ",
    "\0",
    "\ud800",
    "a" * 120,
    "{",
    '"',
]
texts = st.lists(st.sampled_from(pieces) | st.text(max_size=3), max_size=8).map("".join)
KEYS = "role content type text id name input tool_use_id tool_calls function arguments call_id output tool ok is_error"
WORDS = ["user", "assistant", "tool", "tool_use", "tool_result", "function_call", "function_call_output", "bash"]
shapes = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(WORDS) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4),
    max_leaves=5,
)
turns = (
    st.builds(openai_call, shapes, shapes, shapes)
    | st.builds(anthropic_call, shapes, shapes, is_error=shapes)
    | st.fixed_dictionaries({"role": st.sampled_from(WORDS[:3]), "content": shapes})
)


@given(st.lists(turns | shapes, max_size=3))
def test_any_trace_keeps_the_key_of_its_text_and_is_sealed_once_for_all(trace):
    envelope = seal({**BASE, "trace": trace})
    assert seal_json(envelope.body.encode()) == envelope
    assert (envelope.key, envelope.warnings) == (seal({**BASE, "trace": body_of(trace=trace).get("trace")}).key, ())


@given(st.dictionaries(st.sampled_from(["project", "conversation", "steps", "filled_from_trace"]), shapes))
def test_any_shape_is_accepted_and_can_be_read(fields):
    envelope = seal({**BASE, **fields})
    again, message = seal_json(envelope.body.encode()), GoalCompleted.model_validate_json(envelope.body)
    assert (again.body, again.key, again.content_hash) == (envelope.body, envelope.key, envelope.content_hash)
    assert all(it.call for it in steps_of(message))
    assert all(it.text for it in conversation_of(message))


@given(texts)
def test_masking_twice_changes_nothing_and_a_cut_stays_within_its_length(text):
    assert redact(redact(text)) == redact(text)
    assert "<private>" not in redact(text)
    assert len(both_ends(text, 100)) <= 100


@pytest.mark.parametrize("given", ["a" * 100 + " " + "b" * 199, "a\nb", "\0", "é" * 300, 42])
def test_a_name_that_was_read_once_reads_as_itself(given):
    assert name_in(name_in(given)) == name_in(given) is not None
