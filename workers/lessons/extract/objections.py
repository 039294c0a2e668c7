"""Find where a user says that a lesson is wrong, and which one they mean. Missing one is better than a wrong guess."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from hotwash.experience import conversation_of
from hotwash.messages import GoalCompleted
from workers.judgement.words import terms
from workers.lessons.extract.quarantine import without_briefings

MOST_WORDS = 0.75
_MAX_READ_LENGTH = 4000
_SUBJECT = r"""(?P<subject>
    (?:(?:the[ ])?(?:lesson|guardrail|rule)[ ])?[`*]{0,2}(?P<id>(?:rb|guard)-\d{1,12})[`*]{0,2}
    | (?:that|this|the|your)[ ](?P<before>(?:[\w.-]{1,30}[ ]){0,3}?)(?P<noun>lesson|guardrail|rule|note|advice|memory)
      (?P<after>[ ](?:about|on|that|which|saying|to|you|from)[ ][^.!?\n]{1,160}?|[ ]["“][^"”\n]{1,200}["”])?
    | ["“](?P<quote>[^"”\n]{10,300})["”]
)"""
_START = r"""(?:^|[.!?;:,\n—]\s{0,3}|[ ]-[ ])
    (?:(?:no|nope|but|and|also|actually|btw|fyi|sorry|ok|okay|hmm|oh|please|i[ ]think|i['’]m[ ]afraid),?[ ]){0,3}"""
# What follows may give a reason, but not a limit such as "here" or "for this file".
_END = r"(?:[ ](?:now|any[ ]?more))?(?=\s{0,3}(?:$|[.!;:,\n—]|-[ ])|[ ](?:because|since|so|and)[ ])"
_IS_WRONG = r"""(?:
    (?:[ ]is|[ ]was|['’]s)[ ](?:(?:just|simply|plain|now|totally|completely|actually|dead)[ ])?
    (?:wrong|incorrect|false|outdated|out[ ]of[ ]date|obsolete|stale|(?:not|no[ ]longer)[ ](?:true|right|correct|valid))
    | [ ]isn['’]t[ ](?:true|right|correct|valid) | [ ]no[ ]longer[ ](?:applies|holds)
)"""
_OBJECTIONS = (
    re.compile(f"(?ix){_START}{_SUBJECT}{_IS_WRONG}{_END}"),
    re.compile(f"(?ix){_START}(?:forget|retire)[ ]{_SUBJECT}{_END}"),
)
_HEDGED = re.compile(r"(?i)\?|\b(?:if|unless|whether|maybe|perhaps|suppose|says?|said|claims?|thinks|for now|here)\b")
_SENTENCE_END = re.compile(r"[.!?](?:\s|$)|\n")
_CODE = re.compile(r"(?s)```.*?(?:```|$)")
_ONLY_POINTING = frozenset(
    terms("saying says said told gave given mentioned quoted followed used recalled cited got earlier last old hotwash")
)


class Objection(NamedTuple):
    """A user's statement that a lesson is wrong."""

    id: str | None
    words: frozenset[str]
    """Those by which it describes the lesson."""
    says_lesson: bool
    """It says "lesson" or "guardrail". A "rule" or a "note" may be anyone's."""


def objections_in(message: str) -> list[Objection]:
    """Return a message's plain statements that a lesson is wrong. A question or a supposition is none."""
    text = _CODE.sub("\n", without_briefings(message[:_MAX_READ_LENGTH])).strip()
    found = []
    for match in (it for pattern in _OBJECTIONS for it in pattern.finditer(text)):
        lead = _SENTENCE_END.split(text[: match.start("subject")])[-1]
        end = _SENTENCE_END.search(text, match.end())
        if not _HEDGED.search(f"{lead} {text[match.end() : end.end() if end else None]}"):
            described = " ".join(filter(None, match.group("before", "after", "quote")))
            says_lesson = bool(match["id"]) or (match["noun"] or "").lower() in ("lesson", "guardrail")
            words = frozenset(terms(described)) - _ONLY_POINTING
            found.append(Objection(match["id"] and match["id"].lower(), words, says_lesson))
    return found


def objects_to_a_lesson(goal: GoalCompleted) -> bool:
    """Whether a goal's user called any lesson wrong, even where it is not plain which."""
    said = (it.text for it in conversation_of(goal) if it.role == "user")
    return any(it.says_lesson for text in said for it in objections_in(text))


def lesson_meant(objection: Objection, told: Mapping[str, str]) -> str | None:
    """Return the id of the one lesson that an objection can mean. `told` has the texts of those told, by id."""
    if objection.id:
        return objection.id
    if not objection.says_lesson and len(objection.words) < 2:
        return None
    needed = MOST_WORDS * len(objection.words)
    fitting = [name for name, text in told.items() if len(objection.words & set(terms(text))) >= needed]
    return fitting[0] if len(fitting) == 1 else None
