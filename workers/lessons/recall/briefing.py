"""Word a briefing: why each lesson applies, within the token budget, as Markdown for a prompt."""

from collections.abc import Sequence

from hotwash.briefing import DEFAULT_LIMIT, RecalledLesson, RecalledPattern
from workers.judgement.prompting import CHARACTERS_PER_TOKEN
from workers.judgement.sentences import shorten
from workers.lessons.recall.index import Hit
from workers.lessons.recall.ranking import COSINE_FLOOR_WITH_WORDS

HEADING = "## Lessons from earlier work"
_TO_SETTLE = "If you test it, report hypothesis_id {} with the verdict YES if it failed, or NO if it held."
_MAX_WHEN_LENGTH = 100
_MAX_WHY_LENGTH = 100
_MAX_SOURCES_LENGTH = 60
_MAX_NOTE_LENGTH = 100
_MIN_TEXT_LENGTH = 120
_SOURCES_NAMED = 2


def why_it_applies(hit: Hit, *, in_category: str | None) -> str:
    """Say in a few words how a lesson matched."""
    reasons = []
    if hit.identifiers:
        reasons.append(f"names {', '.join(hit.identifiers)}")
    if hit.cosine is not None and hit.cosine >= COSINE_FLOOR_WITH_WORDS:
        reasons.append(f"close in meaning ({hit.cosine:.2f})")
    if words := [word for word in hit.shared_words if word not in hit.identifiers]:
        reasons.append(f"shares {', '.join(words)}")
    if in_category:
        reasons.append(f"in {in_category}")
    return shorten("; ".join(reasons), _MAX_WHY_LENGTH)


def note_on(name: str, text: str) -> str:
    """Name a contested lesson in one short line."""
    return f"{name}: {_line(text, _MAX_NOTE_LENGTH)}"


def within_budget(
    lessons: Sequence[RecalledLesson], patterns: Sequence[RecalledPattern] = (), *, tokens: int
) -> list[RecalledLesson]:
    """Cut lessons to fit a budget, which is for five and grows with more. Short ones leave their room to long ones."""
    fitted = [
        it.model_copy(update={"when_to_use": _line(it.when_to_use, _MAX_WHEN_LENGTH), "text": ""}) for it in lessons
    ]
    budget = tokens * CHARACTERS_PER_TOKEN * max(len(lessons), DEFAULT_LIMIT) // DEFAULT_LIMIT
    room = budget - len(as_markdown(fitted, patterns))
    by_length = sorted(zip(lessons, fitted, strict=True), key=lambda pair: len(pair[0].text))
    for done, (lesson, target) in enumerate(by_length):
        target.text = shorten(lesson.text, max(room // (len(lessons) - done), _MIN_TEXT_LENGTH))
        room -= len(target.text)
    return fitted


def as_markdown(
    lessons: Sequence[RecalledLesson], patterns: Sequence[RecalledPattern] = (), *, is_lean: bool = False
) -> str:
    """Word a briefing for a prompt. A lean one leaves out scores and the ids of goals, which are for people."""
    items = [*(_item(it, is_lean=is_lean) for it in lessons), *map(_pattern_item, patterns)]
    return "\n".join([HEADING, "", *items]) + "\n" if items else ""


def _pattern_item(pattern: RecalledPattern) -> str:
    parts = (("Pattern", pattern.name), ("When", pattern.conditions), ("Expect", pattern.expected_outcome))
    described = " ".join(f"{label}: {_line(text, len(text)).rstrip('.')}." for label, text in parts if text)
    return f"- **{pattern.id}** {described} It held in {pattern.held} of {pattern.outcomes} uses."


def _item(lesson: RecalledLesson, *, is_lean: bool) -> str:
    text, when = _line(lesson.text, len(lesson.text)), lesson.when_to_use
    date = f"{lesson.last_seen_at:%Y-%m-%d}" if lesson.last_seen_at else "an unknown date"
    seen = f", seen {lesson.support} times" if lesson.support > 1 else ""
    sources = _line(lesson.origin_file or ", ".join(lesson.source_goals[:_SOURCES_NAMED]), _MAX_SOURCES_LENGTH)
    learned = f"From {sources}," if lesson.origin_file else "Learned"
    project = f" in {_line(lesson.project, _MAX_SOURCES_LENGTH)}" if lesson.project else ""
    details = [
        *([] if is_lean and when.rstrip("…") in text else [f"When: {when}"]),
        f"{learned} {date}{' in this project' if lesson.project else ''}{seen}."
        if is_lean
        else f"Why: {lesson.why}. From {sources}{project}, {date}{seen}.",
        *(
            [f"This amends {lesson.amends}, on the same subject. Where they differ, this one stands."]
            if lesson.amends
            else []
        ),
        *([_TO_SETTLE.format(lesson.hypothesis_id)] if lesson.hypothesis_id else []),
        *(f"Conflicts with, and stands over, {note}" for note in lesson.contested),
        *(f"Caution: {_line(flag, len(flag))}" for flag in lesson.flags),
    ]
    return "\n  - ".join([f"- **{lesson.id}** {text}", *details])


def _line(text: str, length: int) -> str:
    """Put a text on one line, where it cannot end its list item and pose as another part of the prompt."""
    opening = text[: 2 * length]
    printable = opening if opening.isprintable() else "".join(it if it.isprintable() else " " for it in opening)
    return shorten(" ".join(printable.split()), length)
