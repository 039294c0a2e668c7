import hashlib
import json
import logging
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotwash import GoalCompleted, InvalidMessage, first_masking
from hotwash.envelope import seal, seal_json
from hotwash.json_input import MAX_MESSAGE_BYTES

BASE = {"goal_id": "g-1", "title": "Deploy"}
FULL = {
    **BASE,
    "namespace": "acme",
    "agent": "bot",
    "at": "2026-04-03T09:30:00.25+02:00",
    "status": "failed",
    "cost_usd": 1,
    "summary": "Größe: DB_PASSWORD=hunter2",
    "findings": {"lessons": ["Never guess."]},
    "colour": {"b": 1, "a": [2.5]},
}


def sha(text):
    return hashlib.sha256(text.encode()).hexdigest()


# Stored keys rest on these. If one fails, the change that made it fail would make old messages apply again.
def test_golden_hash_and_key_of_a_minimal_message():
    content = sha('{"goal_id":"g-1","title":"Deploy","type":"goal.completed"}')
    envelope = seal(BASE)
    assert envelope.content_hash == content
    assert envelope.key == sha(f'["default","default","goal.completed",["g-1"],["hash","{content}"]]')


def test_golden_hash_and_key_of_a_full_message():
    envelope = seal(FULL)
    assert envelope.content_hash == sha(
        '{"agent":"bot","at":"2026-04-03T07:30:00.250000Z","colour":{"a":[2.5],"b":1},"cost_usd":1.0,'
        '"findings":{"lessons":[{"text":"Never guess."}]},"goal_id":"g-1","namespace":"acme","status":"failed",'
        '"summary":"Größe: DB_PASSWORD=[REDACTED]","title":"Deploy","type":"goal.completed"}'
    )
    assert envelope.key == sha('["acme","bot","goal.completed",["g-1"],["at","2026-04-03T07:30:00.250000Z"]]')
    assert seal({**FULL, "id": "7"}).key == sha('["acme","bot","goal.completed",["g-1"],["id","7"]]')


@pytest.mark.parametrize(
    "spelling",
    [
        {"GOAL_ID": "42", "Title": "Deploy", "STATUS": "Failed"},
        {"goalId": 42, "title": " Deploy ", "status": "FAILED"},
        {"Goal ID": 42.0, "title": "Deploy", "status": "failed", "summary": None, "id": "", "tags": []},
        {"goal_id": "42", "title": "Deploy", "status": "failed", "Type": "Goal.Completed", "schema_version": "1"},
        {"goal_id": "42", "title": "Deploy", "status": "failed", "agent": "default", "category": "General/"},
        GoalCompleted(goal_id="42", title="Deploy", status="failed"),
    ],
)
def test_spellings_of_one_message_are_one_message(spelling):
    assert seal(spelling) == seal({"goal_id": "42", "title": "Deploy", "status": "failed"})


@pytest.mark.parametrize(
    "written",
    [
        "2026-04-03T09:30:00Z",
        "2026-04-03 09:30",
        "2026/4/3 09:30:00 UTC",
        "2026-04-03T15:00:00+05:30",
        "Fri, 03 Apr 2026 09:30:00 GMT",
        1775208600,
        "1775208600",
        1775208600_000,
        1775208600_000_000_000,
        datetime(2026, 4, 3, 9, 30),  # noqa: DTZ001
    ],
)
def test_times(written):
    assert seal({**BASE, "at": written}).at == datetime(2026, 4, 3, 9, 30, tzinfo=UTC)


def test_eight_digits_are_a_date_and_not_epoch_seconds():
    assert seal({**BASE, "at": "20260403"}).at == datetime(2026, 4, 3, tzinfo=UTC)


def nested(levels):
    return "x" if levels == 0 else [nested(levels - 1)]


@pytest.mark.parametrize(
    ("message", "names"),
    [
        ({"title": "t"}, "goal_id is required"),
        ({"goal_id": "g", "titel": "t"}, "'titel' a misspelling"),
        ({**BASE, "status": "ok"}, "'completed', 'failed' or 'uncertain'"),
        ({**BASE, "type": "goal.started"}, "unknown type 'goal.started'"),
        ({**BASE, "schema_version": 2}, "schema_version"),
        ({**BASE, "at": "03/04/2026"}, "ambiguous"),
        ({**BASE, "at": 46115}, "year 1970"),
        ({**BASE, "at": "9999-12-31"}, "year 9999"),
        ({**BASE, "at": 10**400}, "not a time"),
        ({**BASE, "at": "Fri, 03 Apr 2026 09:30:00 CEST"}, "not a time"),
        ({**BASE, "at": "2026-04-03 09.30"}, "not a time"),
        ({**BASE, "extra": 10**5000}, "extra is a number with too many digits"),
        ({**BASE, "category": "İ" * 255}, "255 characters as stored"),
        ({**BASE, "agent": "𠀀" * 255}, "800 bytes"),
        ({**BASE, "skill": "token=a1b2c3 " * 19}, "once its secrets are masked, skill"),
        ({**BASE, "trace": {"k" * 100_000: [1] * 100_000}}, "1 MiB"),
        ({**BASE, "cost_usd": float("nan")}, "cost_usd is nan"),
        ({**BASE, "cost_usd": "NaN"}, "cost_usd"),
        ({**BASE, "cost_usd": "1,5"}, "cost_usd"),
        ({**BASE, "recurring": True}, "needs an 'id' or an 'at'"),
        ({**BASE, "goal_id": "a\0b"}, "control characters"),
        ({**BASE, "goal_id": True}, "goal_id"),
        ({**BASE, "goal_id": "x" * 256}, "255"),
        ({**BASE, "Title": "Other"}, "'title' twice"),
        ({**BASE, "extra": nested(32)}, "32 levels"),
        ({**BASE, "extra": object()}, "JSON cannot hold"),
        ({**BASE, "trace": "x" * MAX_MESSAGE_BYTES}, "1 MiB"),
        ({**BASE, "findings": {"lessons": ["t"] * 101}}, "findings.lessons"),
        ([BASE], "must be a JSON object"),
    ],
)
def test_a_refusal_names_its_cause(message, names):
    with pytest.raises(InvalidMessage, match=names):
        seal(message)


@pytest.mark.parametrize(
    ("raw", "names"),
    [
        (b"", "not valid JSON"),
        (b'{"title": "\xe9"}', "not UTF-8"),
        (b'{"title": "a", "title": "b"}', "twice"),
        (b"[" * 100_000, "32 levels"),
        (b"9" * 5000, "too many digits"),
    ],
)
def test_bad_bytes_name_their_cause(raw, names):
    with pytest.raises(InvalidMessage, match=names):
        seal_json(raw)


def test_what_is_at_a_limit_is_kept_whole():
    message = {**BASE, "extra": nested(31), "trace": "x" * (MAX_MESSAGE_BYTES - 1000)}
    assert json.loads(seal(message).body) == {**message, "type": "goal.completed"}


def test_python_values_and_tool_calls_become_json():
    message = {
        **BASE,
        "cost_usd": Decimal("0.25"),
        "tags": "solo",
        "trace": [{"tool": "ls"}, "ok"],
        "summary": "\0\ud800",
    }
    body = json.loads(seal(message).body)
    assert (body["cost_usd"], body["tags"], body["summary"]) == (0.25, ["solo"], "\ufffd\ufffd")
    assert body["trace"] == "tool: ls\nok"


def test_an_unknown_field_is_kept_with_a_warning_that_names_the_nearest():
    envelope = seal({**BASE, "sumary": "text", "findings": {"lesons": ["a"]}})
    assert json.loads(envelope.body)["sumary"] == "text"
    assert ["'summary'" in envelope.warnings[0], "'lessons'" in envelope.warnings[1]] == [True, True]


def test_key_fields_are_never_masked_and_errors_always_are(caplog):
    caplog.set_level(logging.DEBUG)
    token = "ghp_" + "a1" * 18
    body = json.loads(seal({"goal_id": token, "id": token, "title": token, "api_key": "x"}).body)
    assert (body["goal_id"], body["id"], body["title"], body["api_key"]) == (token, token, "[REDACTED]", "[REDACTED]")
    with pytest.raises(InvalidMessage) as refusal:
        seal({**BASE, "status": token})
    assert "a1a1" not in str(refusal.value) + caplog.text


def test_a_clients_defaults_fill_in_only_what_is_left_out():
    defaults = {"namespace": "acme", "agent": "bot"}
    for message in ({**BASE, "Agent": "default"}, GoalCompleted(**BASE, agent="default")):
        envelope = seal(message, defaults=defaults)
        assert (envelope.namespace, envelope.agent) == ("acme", "default")


anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(exclude_categories=())),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5) | st.just("lessons"), inner, max_size=3)
    ),
    max_leaves=6,
)


@given(st.dictionaries(st.sampled_from([*GoalCompleted.model_fields, "other", "password"]), anything, max_size=3))
def test_any_message_is_refused_clearly_or_survives_the_trip_through_redis(fields):
    try:
        sent = seal({**BASE, **fields})
    except InvalidMessage as error:
        str(error).encode()
    else:
        assert seal_json(sent.body.encode()) == sent


def test_a_finding_that_is_set_aside_keeps_its_key_when_it_is_sealed_again():
    first = seal({**BASE, "findings": {"Lessons": [{"Kind": "tip", "text": "t"}, 7.5, {}]}})
    second = seal_json(first.body)
    assert (second.key, second.warnings, "lessons.0.kind" in first.warnings[0]) == (first.key, first.warnings, True)


@pytest.mark.parametrize("day", ["2026-05-04", "20260504", "4 May 2026", "May 4, 2026"])
def test_a_deadline_with_no_time_is_the_end_of_its_day(day):
    formed = {"type": "hypothesis.formed", "hypothesis_id": "h", "claim": "It ships", "confidence": 0.5}
    assert '"resolves_by":"2026-05-04T23:59:59.999999Z"' in seal({**formed, "resolves_by": day}).body


def test_another_name_beside_its_field_is_an_unknown_one_in_any_letter_case():
    def sealed(**finding):
        return seal({"goal_id": "g", "title": "t", "findings": {"discoveries": [finding]}}).body

    assert sealed(Text="Fix the index", Title="Index") == sealed(text="Fix the index", title="Index")


def test_a_message_keeps_its_key_when_masking_leaves_more_alone(monkeypatch):
    message = {"goal_id": "g", "title": "Pass token=self.token on"}
    with monkeypatch.context() as as_released:
        as_released.setattr("hotwash.envelope.redact_json", first_masking.redact_json)
        before = seal(message)
    after, stored_again = seal(message), seal_json(before.body)
    assert ("self.token" in before.body, "self.token" in after.body) == (False, True)
    assert {(it.key, it.content_hash) for it in (after, stored_again)} == {(before.key, before.content_hash)}
