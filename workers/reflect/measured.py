"""Candidates that cite an agent's work, whether a rule or the language model found them."""

from collections.abc import Sequence
from typing import Any

from workers.judgement.sentences import one_line
from workers.reflect.candidates import MAX_CITED, MAX_QUOTED, MAX_TITLE_LENGTH, Candidate, Topic
from workers.reflect.work import Work, sessions_of


def citing(works: Sequence[Work], topic: Topic, subject: str, *, title: str, **fields: Any) -> Candidate:
    """Make a candidate about one subject that cites this work. It is tier 2 unless `fields` say otherwise."""
    cited, sessions = works[-MAX_CITED:], sessions_of(works)
    known = {
        "label": f"{topic}:{subject}",
        "topic": topic,
        "gist": "",
        "title": one_line(title, MAX_TITLE_LENGTH),
        "tier": 2,
        "category": "improvement",
        "origin": "external-content" if any(it.is_external for it in works) else "own-work",
        "sessions": sessions_of(cited),
        "artifact": "activity",
        "records": [it.id for it in cited],
        "weight": len(works),
        "archived": len(sessions),
    }
    candidate = Candidate(**known | fields)
    return candidate.model_copy(update={"evidence": candidate.evidence[-MAX_QUOTED:]})
