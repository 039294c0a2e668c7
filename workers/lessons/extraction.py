"""Find the lessons in an agent's own words, with no language model.

A rule ("Never ...") is a lesson by itself. Otherwise a paragraph gives at most one: its best statement of a cause,
followed by its best remedy.
"""

from dataclasses import dataclass
from enum import Enum, auto
from itertools import islice

from hotwash.findings import LessonKind
from workers.lessons import cues
from workers.lessons.sentences import paragraphs
from workers.lessons.words import normalise, terms

MAX_LESSONS_PER_TEXT = 5
# A remedy joins its cause only up to this length, as a briefing has to stay short.
MAX_PAIR_LENGTH = 360
MAX_SYMPTOM_LENGTH = 140
MIN_SPECIFIC_TERMS = 2

# A sentence of nothing but these ("the code is wrong because the tests fail") teaches nothing.
_GENERIC = frozenset(
    terms(
        """implementation implement function code solution approach task goal attempt trial time current previous given
        provided test case unit incorrect incorrectly correct correctly properly wrong error fail failure pass expected
        expect actual output result return produce value issue problem reason cause due root lead work doesn didn don
        fix try next future better careful carefully mistake something thing went several multiple certain way match
        logic need must sure make always never lesson learned requirement meet according desired input successfully
        different instead rather main two one found complete completed done nothing harder""",
    )
)


class Role(Enum):
    RULE = auto()
    REMEDY = auto()
    CAUSE = auto()


@dataclass(frozen=True)
class Extracted:
    text: str
    kind: LessonKind
    cue: str
    is_gotcha: bool


@dataclass(frozen=True)
class Extraction:
    lessons: list[Extracted]
    why_none: str = ""


@dataclass(frozen=True)
class _Reading:
    """How much the setting lets a weak cue count."""

    failed: bool
    has_error: bool
    has_trouble: bool
    strong_cues_only: bool
    is_reply: bool


@dataclass(frozen=True)
class _Cued:
    position: int
    text: str
    role: Role
    strength: int
    cue: str


def is_prescriptive(text: str) -> bool:
    """Whether the text says what to do, not what happened."""
    opening = text[:2000]
    return any(cue.search(opening) for cue in (cues.RULE, cues.STANDING_RULE, cues.IMPERATIVE))


def extract(text: str, *, failed: bool, gotchas_only: bool = False, is_log: bool = False) -> Extraction:
    """`gotchas_only` is for routine outcomes and logs, where only the unmistakable wordings count."""
    troubles = cues.ALL_CLEAR.sub("", text)
    is_reply = not is_log and cues.COURTESY.search(text) is not None
    names_trouble = bool(cues.ERROR.search(troubles) or cues.TROUBLE.search(troubles))
    reading = _Reading(
        failed=failed,
        has_error=names_trouble or (failed and not is_log),
        has_trouble=names_trouble or failed,
        strong_cues_only=gotchas_only or is_reply,
        is_reply=is_reply,
    )
    found = (lesson for sentences in paragraphs(text, by_line=is_log) for lesson in _lessons_in(sentences, reading))
    distinct = {normalise(lesson.text): lesson for lesson in islice(found, MAX_LESSONS_PER_TEXT)}
    if distinct:
        return Extraction(list(distinct.values()))
    if is_reply:
        return Extraction([], "reads as a reply to a person, not as a reflection")
    if gotchas_only:
        return Extraction([], "names no gotcha, which is all that is looked for in a routine outcome")
    return Extraction([], "reads as a status line: it states no specific cause, counterfactual, plan or rule")


def _lessons_in(sentences: list[str], reading: _Reading) -> list[Extracted]:
    cued = [
        _Cued(position, _tidy(sentence), *role)
        for position, sentence in enumerate(sentences)
        if (role := _role_of(sentence, reading)) and _specific_terms(sentence) >= MIN_SPECIFIC_TERMS
    ]
    lessons = [_lesson([rule], "guardrail", reading) for rule in cued if rule.role is Role.RULE]
    cause, remedy = _best(cued, Role.CAUSE), _best(cued, Role.REMEDY)
    if cause and remedy and len(cause.text) + len(remedy.text) < MAX_PAIR_LENGTH:
        chosen = sorted([cause, remedy], key=lambda it: it.position)
    elif cause and remedy and remedy.strength > cause.strength:
        chosen = [remedy]
    elif cause:
        chosen = [cause, *_elaboration(cause, cued)]
    elif remedy:
        chosen = [remedy]
    else:
        return lessons
    is_advice = cause not in chosen and _is_advice(chosen[0].text)
    return [
        *lessons,
        _lesson(_with_symptom(chosen, sentences, cued), "guardrail" if is_advice else "reasoning", reading),
    ]


def _role_of(sentence: str, reading: _Reading) -> tuple[Role, int, str] | None:
    """The role, how strongly the wording marks it, and that wording."""
    if sentence.endswith(("?", ":")) or cues.UNKNOWN_CAUSE.search(sentence):
        return None
    if reading.is_reply and (cues.ADDRESSES_SOMEONE.search(sentence) or cues.COURTESY.search(sentence)):
        return None
    sentence = cues.ALL_CLEAR.sub("", sentence)
    weak = not reading.strong_cues_only
    trouble = weak and reading.has_trouble
    explains = cues.CAUSE.search(sentence) or cues.ROOT_CAUSE.search(sentence)
    is_fix = cues.FIX.search(sentence)
    # "Solution" is also just a name for an answer, as in "my solution is wrong because ...".
    names_a_fix = reading.has_error and is_fix and not (explains and is_fix[0].lower() == "solution")
    candidates = (
        (Role.RULE, 3, cues.RULE, not reading.is_reply or cues.RULE.match(sentence)),
        (Role.CAUSE, 4, cues.ROOT_CAUSE, reading.has_trouble or "cause" in sentence.lower()),
        (Role.RULE, 3, cues.STANDING_RULE, not explains and (weak or cues.GOTCHA.search(sentence))),
        (Role.REMEDY, 4, cues.STATED_LESSON, True),
        (Role.CAUSE, 4, cues.GOTCHA, True),
        (Role.REMEDY, 4, cues.FIX, names_a_fix),
        (Role.CAUSE, 3, cues.CAUSE, trouble or (weak and cues.SUCCESS.search(sentence))),
        (Role.REMEDY, 3, cues.COUNTERFACTUAL, weak and (trouble or cues.INTENTION.search(sentence))),
        (Role.REMEDY, 3, cues.NEXT_TIME, weak and (trouble or _is_advice(sentence))),
        (Role.REMEDY, 2, cues.INTENTION, weak and reading.failed and not cues.ADDRESSES_SOMEONE.search(sentence)),
        (Role.CAUSE, 2, cues.DEFECT, trouble),
        (Role.CAUSE, 2, cues.PROBLEM, not reading.is_reply and cues.ENVIRONMENT.search(sentence)),
        (Role.REMEDY, 1, cues.OBLIGATION, weak and reading.failed),
        (Role.CAUSE, 1, cues.CONSEQUENCE, trouble),
    )
    for role, strength, cue, counts in candidates:
        if counts and (match := cue.search(sentence)):
            return role, strength, match[0].strip(", ").lower()
    return None


def _is_advice(sentence: str) -> bool:
    return is_prescriptive(sentence) or bool(
        cues.INTENTION.search(sentence) and not cues.COUNTERFACTUAL.search(sentence)
    )


def _specific_terms(sentence: str) -> int:
    return len(set(terms(sentence)) - _GENERIC)


def _best(cued: list[_Cued], role: Role) -> _Cued | None:
    return max((it for it in cued if it.role is role), key=lambda it: (it.strength, -it.position), default=None)


def _elaboration(cause: _Cued, cued: list[_Cued]) -> list[_Cued]:
    """With no remedy to follow it, a cause has room for the next sentence, if that goes on explaining."""
    room = MAX_PAIR_LENGTH - len(cause.text)
    return [
        it
        for it in cued
        if it.position == cause.position + 1 and it.role is Role.CAUSE and it.strength > 1 and len(it.text) < room
    ]


def _with_symptom(chosen: list[_Cued], sentences: list[str], cued: list[_Cued]) -> list[_Cued]:
    """A sentence that opens with "Root cause:" or "This leads to" means little without the one before it."""
    first = chosen[0]
    if first.position == 0 or any(it.role is Role.RULE and it.position == first.position - 1 for it in cued):
        return chosen
    before = _tidy(sentences[first.position - 1])
    fits = len(before) + sum(len(it.text) for it in chosen) < MAX_PAIR_LENGTH
    is_symptom = len(before) <= MAX_SYMPTOM_LENGTH and cues.TROUBLE.search(before) and _specific_terms(before)
    refers_back = cues.REFERS_BACK.match(first.text)
    if (refers_back and len(chosen) == 1) or (fits and (refers_back or is_symptom)):
        return [_Cued(first.position - 1, before, first.role, 0, ""), *chosen]
    return chosen


def _tidy(sentence: str) -> str:
    rest = cues.DISCOURSE_MARKER.sub("", sentence)
    opening = rest.split(" ", 1)[0]
    return rest[0].upper() + rest[1:] if rest != sentence and opening.isalpha() and opening.islower() else rest


def _lesson(parts: list[_Cued], kind: LessonKind, reading: _Reading) -> Extracted:
    closed = [part.text if part.text[-1] in ".!?…\"'”" else f"{part.text}." for part in parts[:-1]]
    text = " ".join([*closed, parts[-1].text])
    is_gotcha = (
        cues.GOTCHA.search(text)
        or (reading.has_error and (cues.FIX.search(text) or cues.ROOT_CAUSE.search(text)))
        or (cues.ENVIRONMENT.search(text) and cues.PROBLEM.search(text))
    )
    return Extracted(text, kind, max(parts, key=lambda part: part.strength).cue, bool(is_gotcha))
