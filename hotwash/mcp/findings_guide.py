"""The kinds of findings, in as few words as a model needs to fill them in. Their JSON Schema is far longer."""

from typing import Any, Literal, get_args, get_origin

from hotwash.findings import Findings

KINDS: dict[str, tuple[str, str]] = {
    "lessons": ("what to do or avoid", "when_to_use supersedes"),
    "discoveries": (
        "follow-up work, or the steps of a 'Plan:' goal",
        "description outcomes type blocked_by handoff_to",
    ),
    "aspirations": ("a new initiative of several goals", "description"),
    "stepping_stones": (
        "for a failure, an easier goal to do first; infrastructure means an outage, so a retry",
        "failure_mode",
    ),
    "predictions": ("a checkable claim", "confidence horizon resolution_criteria reasoning premortem"),
    "breakages": ("what the next change here would break, as a prediction", ""),
    "user_effects": ("what users will notice, as a prediction", ""),
    "assumptions": ("what you took for granted, or by its id one that you have checked", "status id fails_when"),
    "surprises": ("what an unexpected result implies", ""),
    "calibrations": ("expected against actual", ""),
    "competence": ("where you were more or less able than you thought", ""),
    "gaps": ("what you did not know", ""),
    "sources": ("a source that you used for the first time, and what it is good for", ""),
    "data_sources": ("data referred to but never fetched", ""),
    "transfers": ("the method, and another task where it would work", ""),
    "patterns": ("a situation that recurs", "conditions expected_outcome"),
    "pattern_outcomes": ("whether a recalled pattern came true, with no text", "id held"),
    "procedures": ("repeated steps worth a skill", "steps value"),
    "improvements": ("a better way for you to improve", ""),
    "purpose": ("your whole new purpose, if it should change", "strength"),
    "obsolete": ("why a lesson no longer applies", "id"),
    "contradictions": ("how the outcome contradicts a lesson", "id"),
    "checks": ("a regression check for one of changed_files", "file"),
    "coverage": ("changed code that no test runs end to end", "tested"),
    "timings": ("what follows the clock or calendar", ""),
    "disagreements": ("sources that disagree", ""),
}
"""What each kind holds, and the fields of it that are worth a mention."""


def _field(kind: str, name: str) -> str:
    [model] = get_args(Findings.model_fields[kind].annotation)
    hint: Any = model.model_fields[name].annotation
    return f"{name}={'|'.join(get_args(hint))}" if get_origin(hint) is Literal else name


def _line(kind: str, holds: str, fields: str) -> str:
    shown = ", ".join(_field(kind, name) for name in fields.split())
    return f"{kind}: {holds}" + (f" ({shown})" if shown else "")


GUIDE = "\n".join(
    [
        "What else you concluded. Give only the keys for which you have something real. Each takes a list of texts, or "
        'of objects with `text` and any of the fields in brackets: {"gaps": ["..."], "predictions": [{"text": "...", '
        '"confidence": 0.6}]}.',
        *(_line(kind, *entry) for kind, entry in KINDS.items()),
        "answers: {name: [text]}, for any other question in `standing`",
    ]
)
