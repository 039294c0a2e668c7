"""List the messages that a release is given, so that later ones can be held to the keys that it gave them."""

from hotwash.messages import MESSAGE_TYPES
from tests.compatibility.pinning.masking import FAKE, SECRETS_BY_SHAPE, TEXTS

AT = "2026-03-01T09:30:00Z"
_SECRET = f"DB_PASSWORD={FAKE}"

_OF_EACH_TYPE = {
    "goal.completed": lambda name, text: {"goal_id": name, "title": "Ship it", "summary": text, "cost_usd": "$1.50"},
    "aspiration.completed": lambda name, text: {"aspiration_id": name, "summary": text},
    "alignment.checked": lambda name, text: {"aligned": True, "title": name, "summary": text},
    "agent.described": lambda name, text: {"purpose": text, "skills": name, "routines": {"name": "brief"}},
    "session.closed": lambda name, text: {"session_id": name, "observations": text},
    "lesson.stated": lambda name, text: {"text": text, "when": name, "project": "shop", "pin": True},
    "cost.recorded": lambda name, text: {"cost_usd": 0.25, "source": name, "note": text},
    "routine.fired": lambda name, text: {"routine_id": name, "note": text},
    "operator.replied": lambda name, text: {"channel": name, "note": text},
    "hypothesis.formed": lambda name, text: {
        "hypothesis_id": name,
        "claim": "The ferry will leave on time",
        "probability": "72%",
        "reasoning": text,
        "resolves_by": "3 Apr 2026",
        "check": "delay_minutes < 5",
    },
    "evidence.observed": lambda name, text: {"hypothesis_id": name, "source": "ci", "verdict": True, "detail": text},
    "measurement.recorded": lambda name, text: {"metric": name, "value": 3, "note": text},
    "beliefs.observed": lambda name, text: {
        "feed": name,
        "claims": {"claim": "The ferry is blue", "truth_value": "probable", "confidence": 0.7, "evidence": [text]},
    },
}
_NEED_AN_OCCURRENCE = {
    "alignment.checked",
    "cost.recorded",
    "routine.fired",
    "operator.replied",
    "measurement.recorded",
}
_OCCURRENCES = {"bare": {}, "id": {"id": 7}, "at": {"at": AT}, "id-and-at": {"id": "run-1", "at": 1772357400000}}

_TRACES = {
    "text": "$ make\r\nok\r\n",
    "text-with-a-secret": f"$ {_SECRET} make\nok",
    "json-as-text": f'{{"tool": "bash", "api_key": "{FAKE}"}}',
    "blank": "  ",
    "number": 12,
    "fraction": 1.5,
    "boolean": False,
    "null": None,
    "empty-list": [],
    "empty-object": {},
    "lines": ["$ make", "ok", 3, None, True],
    "object": {"tool": "bash", "exit": 0, "output": "all good", "env": {"password": FAKE}},
    "tool-calls": [{"tool": "bash", "input": "make", "output": "no rule", "ok": False}, {"tool": "Edit", "ok": True}],
    "chat": [{"role": "user", "content": [{"type": "text", "text": f"use {_SECRET}"}]}],
    "nested-lists": [["login", "--password", FAKE], [[1, 2], []]],
    "broken-unicode": "a\x00b \ud83d Zürich 日本 🚢",
}

_CONVERSATION = [{"role": "user", "text": "Ship it"}, {"role": "assistant", "text": "Shipped."}]
_STEPS = [{"tool": "bash", "input": "make", "output": "no rule", "ok": False}, {"tool": "Bash", "input": "make all"}]
# A later release may give one of these names a meaning. The messages that hold it must keep their keys.
_UNKNOWN_FIELDS = {
    "plain": {"colour": "red", "Retry Count": 2, "extra": {"Nested": [1, None, 2.0]}},
    "in-findings": {"findings": {"hunches": ["None"], "surprises": {"text": "N/A", "mood": 3}}},
    "project": {"project": "shop"},
    "project-untidy": {"Project": "  Shop/Web "},
    "project-number": {"project": 12},
    "project-list": {"project": ["shop", "web"]},
    "project-object": {"project": {"name": "shop"}},
    "project-too-long": {"project": "p" * 300},
    "conversation": {"conversation": _CONVERSATION},
    "conversation-untidy": {"conversation": [{"Role": "USER", "Text": " Ship it\r\n", "at": None}]},
    "conversation-with-a-secret": {"conversation": [{"role": "user", "text": f"Use {_SECRET} and token=self.token"}]},
    "conversation-one-turn": {"conversation": _CONVERSATION[0]},
    "conversation-other-roles": {"conversation": [{"role": "system", "content": "Be brief"}]},
    "conversation-text": {"conversation": "c-81"},
    "conversation-empty": {"conversation": []},
    "steps": {"steps": [_STEPS[0], {**_STEPS[1], "output": "", "ok": True}]},
    "steps-with-gaps": {"steps": _STEPS},
    "steps-untidy": {"STEPS": [{"Tool": " BASH", "input": {"command": "make"}, "output": None, "ok": "yes", "ms": 4}]},
    "steps-with-a-secret": {"steps": [{"tool": "bash", "input": _SECRET, "output": "token=self.token", "ok": True}]},
    "steps-number": {"steps": 12},
    "steps-texts": {"steps": ["build", "ship"]},
    "steps-object": {"steps": {"done": 3}},
    "steps-empty": {"steps": []},
    "session-id": {"session_id": "s-1"},
    "session-id-number": {"Session ID": 12.0},
    "all-new-names": {"project": "shop", "session_id": "s-1", "conversation": _CONVERSATION, "steps": _STEPS},
}

_SPELLINGS = {
    "letter-case": {"Type": "GOAL.COMPLETED", "Status": "Completed", "costUsd": 2, "CATEGORY": "Ops / TLS"},
    "defaults-stated": {"schema_version": "1", "namespace": "default", "recurring": False, "tags": [], "skill": ""},
    "one-for-many": {"tags": "tls", "changed_files": "a.py", "applied": 4},
    "rfc-2822-time": {"at": "Sun, 01 Mar 2026 10:30:00 +0100"},
    "fraction-of-a-second": {"at": "2026-03-01 09:30:00.250"},
    "faulty-finding": {"findings": {"lessons": [{"text": "Moor the ferry first.", "poignancy": "high"}]}},
    "lessons-as-findings": {"findings": ["Moor the ferry first."]},
    "secret-in-a-key-field": {"id": "token=self.token"},
}


def _completion(name, **fields):
    """Return a routine completion, which teaches nothing and so keeps the store small."""
    return {"goal_id": name, "title": "Ship it", "outcome_class": "routine", **fields}


def _cases():
    for type_name, fields_of in _OF_EACH_TYPE.items():
        for occurrence, identity in _OCCURRENCES.items():
            if identity or type_name not in _NEED_AN_OCCURRENCE:
                name = f"{type_name}-{occurrence}"
                text = "Nothing to add." if occurrence == "at" else f"Ran with {_SECRET} and token=self.token"
                yield name, {"type": type_name, "agent": f"{occurrence}-agent", **identity, **fields_of(name, text)}
    varied = {
        **{f"text-{number}": {"summary": text} for number, text in enumerate(TEXTS)},
        **{f"secret-{name}": {"details": value} for name, value in SECRETS_BY_SHAPE.items()},
        **{f"trace-{name}": {"trace": trace} for name, trace in _TRACES.items()},
        **{f"unknown-{name}": fields for name, fields in _UNKNOWN_FIELDS.items()},
    }
    for name, fields in varied.items():
        # With no id, other content makes another message. With one, it makes a conflict.
        yield name, _completion(name, **fields)
        yield f"{name}-id", _completion(f"{name}-id", id=1, **fields)
    for name, fields in _SPELLINGS.items():
        yield f"spelling-{name}", _completion(f"spelling-{name}", **fields)
    for name, fields in _UNKNOWN_FIELDS.items():
        if name.startswith("project"):
            yield f"session-{name}", {"type": "session.closed", "agent": "closer", "session_id": name, **fields}


MESSAGES = dict(_cases())


def left_out_of_the_messages():
    """Return the types of message that have no case here."""
    return [f"the message {name}" for name in MESSAGE_TYPES if name not in _OF_EACH_TYPE]
