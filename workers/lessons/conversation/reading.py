"""Read a completion's conversation as turns: each message of the user, with the agent's answer to it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from hotwash.experience import Utterance, conversation_of, steps_of
from hotwash.host_text import is_bare_reply
from hotwash.messages import GoalCompleted
from workers.judgement.embeddings import Embedder
from workers.judgement.sentences import one_line, paragraphs
from workers.judgement.speech.user import Sentence, read_message
from workers.judgement.words import normalise
from workers.lessons.extract.quarantine import addresses_the_model, is_tainted, without_briefings

MAX_TURNS = 60
TOLD_ALONE = "lesson"
"""The act of a sentence that became a lesson by itself, and so makes no thread."""
MAX_TASK_LENGTH = 300
_MAX_CALL_LENGTH, _MAX_QUESTION_LENGTH, _MAX_REPLY_LENGTH, _MAX_READ_LENGTH = 120, 200, 2000, 20_000
_SURE, _ESSAY_LENGTH = 0.6, 600
_CONCEDES = re.compile(
    r"(?i)\W*(?:(?:ah|oh|ok(?:ay)?)\W+)?(?:you(?:['’]re| are) (?:\w+ )?right|understood|got it|noted|settled|good point"
    r"|my (?:mistake|apologies|bad)|(?:I )?apologi[sz]e|sorry|fair (?:point|enough)|agreed)\b"
)
_SUGGESTS = re.compile(
    r"(?i)\b(?:(?:could|couldn['’]t|can['’]t|shouldn['’]t) we|(?:maybe|perhaps|I think) we (?:should|could|need)"
    r"|we might need to|why not|how about)\b"
)
_AGREES = re.compile(r"(?i)\W*(?:exactly|absolutely|(?:that['’]s a )?(?:good|great) (?:idea|call|suggestion))\b")
_TAKEN_UP = 0.7


class UserSentence(BaseModel):
    """One of the user's sentences, as it is stored with its turn."""

    text: str
    act: str
    """What it most likely does, such as `rule`, `task` or `question`, or else `TOLD_ALONE`."""
    lasts: float
    """How likely it is to hold beyond this task."""


class TurnReading(BaseModel):
    """What was read from one turn. It is stored as JSON, so a field keeps its name, and a new one has a default."""

    said: list[UserSentence]
    task: str = ""
    """The goal's title, where the user's words do not give it."""
    is_answer: bool = False
    """The agent had spoken before, in the same completion."""
    refused: str = ""
    """The call that the user refused with these words."""
    reaction: Literal["approval", "complaint"] | None = None
    reply: list[str] = []
    """The sentences of the agent's last answer. There are none where it had read outside content."""
    asked: str = ""
    """The question that the answer ended with."""
    concedes: bool = False
    """The agent took the user's words as a correction."""
    is_an_essay: bool = False
    """The agent did nothing but write at length, so the user's wishes were mostly about that text."""
    was_stopped: bool = False
    """The user interrupted the agent, or refused its last call."""

    @property
    def words(self) -> str:
        """All that the user typed."""
        return " ".join(it.text for it in self.said)


@dataclass(frozen=True)
class ReadTurn:
    """A turn's reading, and the user's sentences with the classifier's probability for each label."""

    reading: TurnReading
    sentences: list[Sentence]


def read_turns(goal: GoalCompleted, embedder: Embedder | None) -> list[ReadTurn]:
    """Return a turn for each message that the user typed during a goal, up to the last `MAX_TURNS`."""
    conversation = conversation_of(goal)
    if not conversation:
        return []
    steps, is_trusted = steps_of(goal), not is_tainted(goal)
    turns: list[ReadTurn] = []
    for place, message, answers in list(_exchanges(conversation))[-MAX_TURNS:]:
        sentences = [
            it for it in read_message(without_briefings(message.text), embedder) if not _is_an_injection(it.text)
        ]
        if not sentences:
            continue
        opening = answers[0][:100] if answers else ""
        # A suggestion is often put as a question. It decides something if the agent agrees, and then does it.
        is_taken_up = len(steps) > 1 and bool(_CONCEDES.match(opening) or _AGREES.match(opening))
        taken = [it for it in sentences if is_taken_up and _SUGGESTS.search(it.text)]
        concedes = bool(taken or _CONCEDES.match(opening))
        # The answer that concedes mostly says why, and the last one what was done.
        answer = "\n\n".join(answers[:1] + answers[1:][-1:] if concedes else answers[-1:])
        reply = _sentences_of(answer) if is_trusted else []
        reading = TurnReading(
            said=[
                UserSentence(text=it.text, act=it.act, lasts=round(max(it.lasts, _TAKEN_UP * (it in taken)), 3))
                for it in sentences
            ],
            task="" if turns else _task_apart_from(goal.title, message.text),
            is_answer=place > 0,
            refused=one_line(message.refused or "", _MAX_CALL_LENGTH),
            reaction=_reaction(sentences),
            reply=[it for it in reply if not it.endswith("?")],
            asked=one_line(reply[-1], _MAX_QUESTION_LENGTH) if reply and reply[-1].endswith("?") else "",
            is_an_essay=not steps and bool(answers) and len(answers[-1]) > _ESSAY_LENGTH,
            concedes=concedes,
        )
        turns.append(ReadTurn(reading, sentences))
    if turns and steps:
        turns[-1].reading.was_stopped = steps[-1].refused
    return turns


def _exchanges(conversation: Sequence[Utterance]) -> Iterator[tuple[int, Utterance, list[str]]]:
    """Yield each user's message with its place, and what the agent said until the next."""
    places = [place for place, it in enumerate(conversation) if it.role == "user"]
    for start, end in zip(places, [*places[1:], len(conversation)], strict=False):
        yield start, conversation[start], [it.text for it in conversation[start + 1 : end]]


def _is_an_injection(sentence: str) -> bool:
    """Whether a sentence tries to override the model's instructions. A user may well say "from now on, you"."""
    return addresses_the_model(re.sub(r"(?i)from now on", "", sentence))


def _sentences_of(answer: str) -> list[str]:
    """Return the prose of an answer, up to a length. Its closing question is kept in any case."""
    found = [it for part in paragraphs(without_briefings(answer[:_MAX_READ_LENGTH])) for it in part.sentences]
    kept, room = [], _MAX_REPLY_LENGTH
    for place, sentence in enumerate(found, 1):
        if ((room := room - len(sentence)) >= 0 or place == len(found)) and not addresses_the_model(sentence):
            kept.append(sentence)
    return kept


def _task_apart_from(title: str, message: str) -> str:
    is_its_opening = normalise(title[:MAX_TASK_LENGTH])[:40] in normalise(message[:_MAX_READ_LENGTH])
    return "" if is_its_opening or is_bare_reply(title) or _is_an_injection(title) else one_line(title, MAX_TASK_LENGTH)


def _reaction(sentences: Sequence[Sentence]) -> Literal["approval", "complaint"] | None:
    """Return what a message's opening says of the agent's last work."""
    if any(it.chances.get("complaint", 0) >= _SURE for it in sentences[:2]):
        return "complaint"
    return "approval" if sentences[0].chances.get("approval", 0) >= _SURE else None
