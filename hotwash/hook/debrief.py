"""Ask the agent for a note on what a turn taught, and read the note from its reply."""

import re
from typing import Any, NamedTuple

from hotwash.hook.outcome import recovered_the_hard_way
from hotwash.hook.session import digest
from hotwash.hook.turns import HostTurn
from hotwash.redaction import PRIVATE, both_ends, redact

MAX_QUESTIONS_IN_A_SESSION = 4
OPENING = "Hotwash keeps notes for later sessions in this project."
_MAX_NOTE, _MAX_WHEN, _MIN_WORDS, _MAX_NOTES = 2000, 500, 3, 3

_FORM = """\
Note for later: <the rule or fact, with its exact names and values, the reason if one is known, and what it replaces>
Applies when: <the kind of task, with the files or commands that it concerns>
Write for a reader who has not seen this conversation, in at most 80 words. Add no guesses and no secrets."""

WITH_THE_PROMPT = f"""\
{OPENING} Do what the user asks first. Then, only if this message corrects you or settles something that will still \
hold in other tasks, end your final reply with these two lines:
{_FORM}
If it is a question, is still undecided, or concerns only the task at hand, add nothing and do not mention this."""

_AFTERWARDS = f"""\
{OPENING} Nothing is wrong, and no tool is needed. {{occasion}}, reply with only these two lines:
{_FORM}
Otherwise reply "Nothing to note.\""""
_AFTER_A_REFUSAL = "If the user's reason for refusing a call will still hold in other tasks"
_AFTER_A_RECOVERY = "If the failures had a cause that a later session would meet again, and not a bug that is now fixed"

# Models dress a label up as bold, a quote, a heading or an item of a list.
_NOTE_LABEL = re.compile(r"(?im)^[ \t>#*_-]{0,8}Note for later[*_]{0,2}:[*_]{0,2}")
_WHEN_LABEL = re.compile(r"(?im)(?:^[ \t>#*_-]{0,8}|(?<=[.;] )[*_]{0,2})Applies when[*_]{0,2}:[*_]{0,2}")
_NO_NOTE = re.compile(r"(?i)<the rule|\(?(?:none|n/a|nothing(?: (?:to|worth|new|here)\b.*)?|no note\b.*)(?:[.,;:)]|$)")


class DebriefNote(NamedTuple):
    """What the agent wants a later session to know."""

    text: str
    when_to_use: str | None

    def as_message(self, *, goal_id: str, origin: str) -> dict[str, Any]:
        """Return it as a `lesson.stated`. Its id is the same whether the hook or an import sends it."""
        name = f"{goal_id}-note-{digest(self.text)[:8]}"
        return {"type": "lesson.stated", "id": name, "goal_id": goal_id, "origin": origin} | self._asdict()


def question_after(turn: HostTurn) -> str | None:
    """Return what to ask as a turn stops, if it holds a refusal with a reason or a hard recovery."""
    if turn.cut_short or any(PRIVATE in redact(it.text) for it in turn.said if it.role == "user"):
        return None  # A note could repeat the private text, without its tags.
    if any(it.refused for it in turn.said):
        return _AFTERWARDS.format(occasion=_AFTER_A_REFUSAL)
    return _AFTERWARDS.format(occasion=_AFTER_A_RECOVERY) if recovered_the_hard_way(turn) else None


def split_notes(reply: str) -> tuple[str, list[DebriefNote]]:
    """Return a reply without its notes, and the notes. Both are masked."""
    if not _NOTE_LABEL.search(reply):
        return reply, []
    before, *labelled = _NOTE_LABEL.split(redact(reply))
    before = before.rstrip().removesuffix("---")
    before = before.rpartition("```")[0] if before.count("```") % 2 and before.endswith("```") else before
    rest, notes = [before.rstrip()], []
    for part in labelled:
        text, *when = _WHEN_LABEL.split(part.strip(), maxsplit=1)
        last, _, after = (when[0] if when else text).strip().partition("\n\n")
        text = (text if when else last).strip()
        rest.append(after.strip())
        if len(text.split()) >= _MIN_WORDS and not _NO_NOTE.match(text):
            applies = both_ends(last.removesuffix("```").strip(), _MAX_WHEN) if when else None
            notes.append(DebriefNote(both_ends(text, _MAX_NOTE), applies or None))
    return "\n\n".join(filter(None, rest)), notes[:_MAX_NOTES]


def take_notes(turn: HostTurn) -> list[DebriefNote]:
    """Take the agent's notes out of what it said in a turn, and return them."""
    notes = []
    for said in turn.said:
        if said.role == "assistant":
            said.text, found = split_notes(said.text)
            notes += found
    turn.said = [it for it in turn.said if it.text]
    return list(dict.fromkeys([*notes, *split_notes(turn.debrief_answer)[1]]))[-_MAX_NOTES:]
