"""Find the lessons in an agent's own words, with no language model.

A rule ("Never ...") is a lesson by itself. Otherwise a paragraph gives at most one: its best statement of a cause,
followed by its best remedy. Cue words pick the sentences, and a fitted classifier has to agree with each.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from hotwash.findings import LessonKind
from workers.judgement.sentences import MAX_SENTENCE_LENGTH, Paragraph, paragraphs, shorten
from workers.judgement.speech.classifier import agent_chances
from workers.judgement.words import normalise, terms
from workers.lessons.extract import cues

MAX_LESSONS_PER_TEXT = 5
# A remedy joins its cause only up to this length, as a briefing has to stay short.
MAX_PAIR_LENGTH = 360
MAX_SYMPTOM_LENGTH = 140
MIN_SPECIFIC_TERMS = 2
# How sure the classifier must be. What is written after a failure is mostly a reflection; a closing reply mostly not.
AFTER_A_FAILURE, IN_A_SUMMARY, IN_A_SHORT_REPLY, IN_A_LONG_REPLY = 0.03, 0.2, 0.6, 0.95
SHORT_REPLY_LENGTH = 400
_WORTH_A_LOOK = (cues.TROUBLE, cues.HINDRANCE, cues.GOTCHA, cues.ROOT_CAUSE, cues.BARE_RULE)
_UNMISTAKABLE = 4
_SURE, _NAMES_TROUBLE, _REJECTS = 0.7, 0.8, 0.5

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
    """The part that a sentence plays in a lesson."""

    RULE = auto()
    REMEDY = auto()
    CAUSE = auto()


@dataclass(frozen=True)
class Extracted:
    """A lesson that was found in a text, with the wording that marked it."""

    text: str
    kind: LessonKind
    cue: str
    is_gotcha: bool


@dataclass(frozen=True)
class Extraction:
    """The lessons in a text, or the reason why it has none."""

    lessons: list[Extracted]
    why_none: str = ""


@dataclass(frozen=True)
class _Context:
    """What is known of the whole text, which decides how much a weak cue counts."""

    failed: bool
    has_error: bool
    has_trouble: bool
    strong_cues_only: bool
    is_reply: bool
    is_quoted: Callable[[str], bool]
    least_chance: float


class _Mark(NamedTuple):
    """A sentence's role, how strongly its wording marks it (from 1 to `_UNMISTAKABLE`), and that wording."""

    role: Role
    strength: int
    cue: str


@dataclass(frozen=True)
class _Cued:
    """A sentence that has a mark, and its place in its paragraph."""

    position: int
    text: str
    role: Role
    strength: int
    cue: str


def is_prescriptive(text: str) -> bool:
    """Whether the text says what to do, not what happened."""
    opening = text[: cues.OPENING_LENGTH]
    return any(cue.search(opening) for cue in (cues.RULE, cues.STANDING_RULE, cues.IMPERATIVE))


def extract(
    text: str,
    *,
    failed: bool,
    gotchas_only: bool = False,
    is_log: bool = False,
    answers_a_user: bool = False,
    is_quoted: Callable[[str], bool] = lambda _: False,
) -> Extraction:
    """Return the lessons in a text, or why it has none.

    `gotchas_only` is for routine outcomes and logs, where only the unmistakable wordings count. Sentences for
    which `is_quoted` holds are passed over.
    """
    troubles = cues.ALL_CLEAR.sub("", text)
    is_reply = not is_log and reads_as_a_reply(cues.QUOTATION.sub("", text))
    names_trouble = bool(cues.ERROR.search(troubles) or cues.TROUBLE.search(troubles))
    context = _Context(
        failed=failed,
        has_error=names_trouble or (failed and not is_log),
        has_trouble=names_trouble or failed,
        strong_cues_only=gotchas_only or is_reply,
        is_reply=is_reply,
        is_quoted=is_quoted,
        least_chance=0 if is_log else _least_chance(text, failed=failed, answers_a_user=answers_a_user),
    )
    found = _lessons_in(paragraphs(text, by_line=is_log), context)
    distinct = {normalise(lesson.text): lesson for lesson in islice(found, MAX_LESSONS_PER_TEXT)}
    if distinct:
        return Extraction(list(distinct.values()))
    if is_reply:
        return Extraction([], "reads as a reply to a person, not as a reflection")
    if gotchas_only:
        return Extraction([], "names no gotcha, which is all that is looked for in a routine outcome")
    return Extraction([], "reads as a status line: it states no specific cause, counterfactual, plan or rule")


def _least_chance(text: str, *, failed: bool, answers_a_user: bool) -> float:
    if answers_a_user:
        return IN_A_SHORT_REPLY if len(text) <= SHORT_REPLY_LENGTH and text.count("\n- ") < 2 else IN_A_LONG_REPLY
    return AFTER_A_FAILURE if failed else IN_A_SUMMARY


def reads_as_a_reply(text: str) -> bool:
    """Whether a text is written to a customer, with thanks, apologies or the like."""
    return bool(cues.REPLY.search(text) or (cues.SIGN_OFF.search(text) and " your " in text))


@lru_cache(maxsize=16)
def _is_labelled(cue: re.Pattern[str], label: str) -> bool:
    """Whether a heading has a cue. It is cached, as every item of a list has the same one."""
    return bool(cue.search(label))


def _lessons_in(parts: Iterable[Paragraph], context: _Context) -> Iterator[Extracted]:
    cause_alone: list[_Cued] = []  # Its remedy may be in the next paragraph.
    for paragraph in parts:
        if _is_labelled(cues.FORBIDDING_LABEL, paragraph.label):
            yield from _forbidden(paragraph, context)
            continue
        if _is_labelled(cues.LESSONS_LABEL, paragraph.label):
            yield from _stated_lesson(paragraph, context)
            continue
        cued = list(_cued_sentences(paragraph, context))
        yield from (_lesson([rule], "guardrail", context) for rule in cued if rule.role is Role.RULE)
        chosen = _choose(cued)
        if not chosen:
            continue
        roles = {it.role for it in chosen}
        if cause_alone and roles == {Role.REMEDY} and _length([*cause_alone, *chosen]) < MAX_PAIR_LENGTH:
            yield _lesson([*cause_alone, *chosen], "reasoning", context)
            cause_alone = []
            continue
        if cause_alone:
            yield _lesson(cause_alone, "reasoning", context)
        is_advice = Role.CAUSE not in roles and _is_advice(chosen[0].text)
        chosen = _with_symptom(chosen, paragraph.sentences, cued)
        cause_alone = chosen if roles == {Role.CAUSE} else []
        if not cause_alone:
            yield _lesson(chosen, "guardrail" if is_advice else "reasoning", context)
    if cause_alone:
        yield _lesson(cause_alone, "reasoning", context)


def _forbidden(paragraph: Paragraph, context: _Context) -> Iterator[Extracted]:
    """Yield an item that stands under "Do not" or "Mistakes to avoid". Without that heading it says the opposite."""
    item = " ".join(paragraph.sentences)
    text = item if cues.PROHIBITION.match(item) else f"{paragraph.label}: {item}"
    if is_specific(item) and not context.is_quoted(text):
        cued = _Cued(0, shorten(text, MAX_SENTENCE_LENGTH), Role.RULE, _UNMISTAKABLE, paragraph.label.lower())
        yield _lesson([cued], "guardrail", context)


def _stated_lesson(paragraph: Paragraph, context: _Context) -> Iterator[Extracted]:
    """Yield an item that stands under "Lessons learned", whatever its wording."""
    text = shorten(" ".join(paragraph.sentences), MAX_SENTENCE_LENGTH)
    # A reply's "caveats" and "takeaways" are mostly about the answer itself.
    is_likely = context.least_chance < IN_A_LONG_REPLY or agent_chances(text)["lesson"] >= _SURE
    if is_likely and is_specific(cues.ALL_CLEAR.sub("", text)) and not context.is_quoted(text):
        cued = _Cued(0, text, Role.REMEDY, _UNMISTAKABLE, paragraph.label.lower())
        yield _lesson([cued], "guardrail" if is_prescriptive(text) else "reasoning", context)


def _cued_sentences(paragraph: Paragraph, context: _Context) -> Iterator[_Cued]:
    for position, sentence in enumerate(paragraph.sentences):
        if position and cues.THAT_AGAIN.search(sentence):
            mark = _Mark(Role.RULE, 3, "again") if cues.RULE.search(sentence) else None
            sentence = f"{paragraph.sentences[position - 1]} {sentence}"
        else:
            mark = _mark_by_wording(sentence, context)
        judged, is_rule = sentence, mark and mark.role is Role.RULE
        if position == 0 and not is_rule and (by_label := _mark_by_label(paragraph.label, sentence)):
            mark, judged = by_label, f"{paragraph.label}: {sentence}"
        is_candidate = mark and is_specific(sentence) and not context.is_quoted(sentence)
        if mark and is_candidate and _teaches(judged, paragraph.sentences[position + 1 : position + 2], mark, context):
            yield _Cued(position, _tidy(sentence), *mark)


def _teaches(sentence: str, following: list[str], mark: _Mark, context: _Context) -> bool:
    """Whether the classifier takes a sentence for a lesson, and not for advice that is quoted or then rejected."""
    if not context.least_chance:
        return True
    chances = agent_chances(sentence)
    is_advice = mark.role is not Role.CAUSE
    if is_advice and sum(it["quote"] for it in (chances, *map(agent_chances, following))) >= _REJECTS:
        return False
    # Outside a reply, a heading, a gotcha or a wording such as "fixed by" is enough.
    is_unmistakable = mark.strength == _UNMISTAKABLE or mark.cue == "again" or _is_about_the_environment(sentence)
    if context.least_chance == IN_A_LONG_REPLY and not any(it.search(sentence) for it in _WORTH_A_LOOK):
        return False  # It says why something works, or what was changed.
    # A short reply has little room for anything else, so a "never" in it is likely meant as a rule.
    if context.least_chance == IN_A_SHORT_REPLY and cues.BARE_RULE.match(sentence):
        return chances["lesson"] >= IN_A_SUMMARY
    return (is_unmistakable and context.least_chance <= IN_A_SUMMARY) or chances["lesson"] >= context.least_chance


def _mark_by_label(label: str, sentence: str) -> _Mark | None:
    for role, cue in ((Role.CAUSE, cues.CAUSE_LABEL), (Role.REMEDY, cues.REMEDY_LABEL)):
        if _is_labelled(cue, label) and not cues.UNKNOWN_CAUSE.search(f"cause {sentence}"):
            return _Mark(role, _UNMISTAKABLE, label.lower())
    return None


def _length(parts: list[_Cued]) -> int:
    return sum(len(part.text) for part in parts)


def _choose(cued: list[_Cued]) -> list[_Cued]:
    cause, remedy = _strongest(cued, Role.CAUSE), _strongest(cued, Role.REMEDY)
    if cause and remedy and _length([cause, remedy]) < MAX_PAIR_LENGTH:
        return sorted([cause, remedy], key=lambda it: it.position)
    if remedy and (not cause or remedy.strength > cause.strength):
        return [remedy]
    return [cause, *_elaboration(cause, cued)] if cause else []


def _mark_by_wording(sentence: str, context: _Context) -> _Mark | None:
    """Return the mark of the first cue that a sentence has and that counts in this context."""
    if sentence.endswith(("?", ":")) or cues.UNKNOWN_CAUSE.search(sentence):
        return None
    if cues.SIGN_OFF.search(sentence) or (context.is_reply and cues.ADDRESSES_SOMEONE.search(sentence)):
        return None
    sentence = cues.ALL_CLEAR.sub("", sentence)
    weak = not context.strong_cues_only
    trouble = weak and context.has_trouble
    is_fix = context.has_error and cues.FIX.search(sentence)
    # "Solution" is also just a name for an answer, as in "my solution is wrong because ...".
    names_a_fix = is_fix and not (is_fix[0].lower() == "solution" and _explains(sentence))
    candidates = (
        (Role.RULE, 3, cues.RULE, not context.is_reply or cues.RULE.match(sentence)),
        (Role.CAUSE, 4, cues.ROOT_CAUSE, context.has_trouble or "cause" in sentence.lower()),
        (Role.RULE, 3, cues.STANDING_RULE, (weak or cues.GOTCHA.search(sentence)) and not _explains(sentence)),
        (Role.REMEDY, 4, cues.STATED_LESSON, True),
        (Role.CAUSE, 4, cues.GOTCHA, True),
        (Role.REMEDY, 4, cues.FIX, names_a_fix),
        (
            Role.CAUSE,
            3,
            cues.CAUSE,
            trouble or (weak and (cues.SUCCESS.search(sentence) or _tells_of_trouble(sentence))),
        ),
        (Role.REMEDY, 3, cues.COUNTERFACTUAL, weak and (trouble or cues.INTENTION.search(sentence))),
        (Role.REMEDY, 3, cues.NEXT_TIME, weak and (trouble or _is_advice(sentence))),
        (Role.REMEDY, 2, cues.INTENTION, weak and context.failed and not cues.ADDRESSES_SOMEONE.search(sentence)),
        (Role.CAUSE, 2, cues.DEFECT, trouble),
        (Role.CAUSE, 2, cues.PROBLEM, not context.is_reply and cues.ENVIRONMENT.search(sentence)),
        (Role.REMEDY, 2, cues.OPENING_COMMAND, trouble),
        (Role.REMEDY, 1, cues.OBLIGATION, weak and context.failed),
        (Role.CAUSE, 1, cues.CONSEQUENCE, trouble),
    )
    for role, strength, cue, counts in candidates:
        if (
            counts
            and (match := cue.search(sentence))
            and (role is Role.CAUSE or strength == _UNMISTAKABLE or not _is_to_do(sentence))
        ):
            return _Mark(role, strength, match[0].strip(", ").lower())
    return None


def _tells_of_trouble(sentence: str) -> bool:
    """Whether a cause is one of trouble that no cue names, as in "the rollout stalled because ..."."""
    return bool(cues.CAUSE.search(sentence)) and agent_chances(sentence)["lesson"] >= _NAMES_TROUBLE


def _is_about_the_environment(text: str) -> bool:
    return bool(cues.ENVIRONMENT.search(text) and cues.PROBLEM.search(text))


def _explains(sentence: str) -> bool:
    return bool(cues.CAUSE.search(sentence) or cues.ROOT_CAUSE.search(sentence))


def _is_to_do(sentence: str) -> bool:
    return bool(cues.ONE_OFF.search(sentence) or cues.DONE_WORK.match(sentence))


def _is_advice(sentence: str) -> bool:
    return is_prescriptive(sentence) or bool(
        cues.INTENTION.search(sentence) and not cues.COUNTERFACTUAL.search(sentence)
    )


def _specific_terms(sentence: str) -> int:
    return len(set(terms(sentence)) - _GENERIC)


def is_specific(sentence: str) -> bool:
    """Whether a sentence names something in particular, unlike "it failed because of an error"."""
    return _specific_terms(sentence) >= MIN_SPECIFIC_TERMS


def _strongest(cued: list[_Cued], role: Role) -> _Cued | None:
    return max((it for it in cued if it.role is role), key=lambda it: (it.strength, -it.position), default=None)


def _elaboration(cause: _Cued, cued: list[_Cued]) -> list[_Cued]:
    """Return the sentence after a cause that has no remedy, if it goes on explaining and there is room."""
    room = MAX_PAIR_LENGTH - len(cause.text)
    return [
        it
        for it in cued
        if it.position == cause.position + 1 and it.role is Role.CAUSE and it.strength > 1 and len(it.text) < room
    ]


def _with_symptom(chosen: list[_Cued], sentences: list[str], cued: list[_Cued]) -> list[_Cued]:
    """Put the preceding sentence in front of a lesson that refers back to it, or whose symptom it gives.

    A sentence that opens with "Root cause:" or "This leads to" means little without the one before it.
    """
    first = chosen[0]
    if first.position == 0 or any(it.role is Role.RULE and it.position == first.position - 1 for it in cued):
        return chosen
    before = _tidy(sentences[first.position - 1])
    fits = len(before) + _length(chosen) < MAX_PAIR_LENGTH
    is_symptom = len(before) <= MAX_SYMPTOM_LENGTH and cues.TROUBLE.search(before) and _specific_terms(before)
    refers_back = cues.REFERS_BACK.match(first.text)
    if (refers_back and len(chosen) == 1) or (fits and (refers_back or is_symptom)):
        return [_Cued(first.position - 1, before, first.role, 0, ""), *chosen]
    return chosen


def _tidy(sentence: str) -> str:
    rest = cues.DISCOURSE_MARKER.sub("", sentence)
    opening = rest.split(" ", 1)[0]
    return rest[0].upper() + rest[1:] if rest != sentence and opening.isalpha() and opening.islower() else rest


def _lesson(parts: list[_Cued], kind: LessonKind, context: _Context) -> Extracted:
    closed = [part.text if part.text[-1] in ".!?…\"'”" else f"{part.text}." for part in parts[:-1]]
    text = " ".join([*closed, parts[-1].text])
    is_gotcha = (
        cues.GOTCHA.search(text)
        or (context.has_error and (cues.FIX.search(text) or cues.ROOT_CAUSE.search(text)))
        or _is_about_the_environment(text)
    )
    return Extracted(text, kind, max(parts, key=lambda part: part.strength).cue, bool(is_gotcha))
