"""Split a session's turns into tasks, and word the decision that a task's turns hold. There is no I/O here."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from statistics import fmean

from workers.judgement.model_reach import standard_cosine
from workers.judgement.sentences import shorten
from workers.judgement.speech.user import is_a_pointer
from workers.judgement.words import identifiers, numbers, terms
from workers.lessons.conversation.reading import MAX_TASK_LENGTH, TOLD_ALONE, TurnReading, UserSentence
from workers.lessons.passages import Embedded, unpack

# How sure it must be that a sentence lasts. An opening message mostly describes its own task, so it needs more.
DECIDES, DECIDES_AT_THE_OPENING = 0.7, 0.88
# The agent's conceding, or the user's stopping it, each show a correction.
LESS_WITH_A_SIGN = 0.25
MOSTLY, DECIDES_BY_ITSELF, DECIDES_BESIDE_A_RULE = 0.65, 0.92, 0.6
# Once a task has a decision, it takes little for more of its words to be kept.
ADDS, WORTH_KEEPING = 0.4, 0.12
# How close a message must be to the last turns, in meaning or in shared words, to go on with their task.
SAME_TASK, SAME_TALK = 0.4, 0.2
MAX_SAID_LENGTH, MAX_CONCLUSION_LENGTH = 2100, 700
MAX_TURNS_IN_A_TASK = 20
_MIN_TASK_TERMS, _MIN_TOPIC_TERMS = 3, 8
_MIN_SHARED_WITH_THE_DECISION = _MIN_QUESTION_TERMS = 2
AMENDS = re.compile(
    r"(?i)\b(?:amend\w*|supersed\w+|revis(?:e|ing)|change of plan|changed? (?:my|our) minds?|from now on"
    r"|(?:update|change) to the|(?:we|you) (?:agreed|decided|settled|set))\b"
)
_STATES_A_FACT = re.compile(r"(?!(?:I|My|Let|You)\b)(?:\S+ ){4}")
_NO_CONTENT = ("approval", "complaint")
_LEANS_ON_A_QUESTION = re.compile(
    r"(?i)(?:yes|no|nope|not|both|neither|the (?:first|second|former|latter))\b"
    r"|.{0,25}\b(?:it|them|that|those)\b|[^.]{0,30}(?:\.|$)"
)


@dataclass(frozen=True)
class StoredTurn:
    """One message of the user with the agent's answer, as a row of `turns` holds it."""

    message_id: int
    position: int
    at: datetime
    lesson_id: int | None
    reading: TurnReading
    embedded: Embedded
    """The vectors of the user's words and of the agent's answer."""


@dataclass(frozen=True)
class Thread:
    """What a task's turns decided."""

    turns: Sequence[StoredTurn]
    """From the task's opening to the last turn that the text draws on."""
    task: str
    decided: list[str]
    """The sentences that decided."""
    text: str


def split_into_tasks(turns: Sequence[StoredTurn]) -> list[list[StoredTurn]]:
    """Group a session's turns, in order, by the task that each belongs to."""
    tasks: list[list[StoredTurn]] = []
    for turn in turns:
        if not tasks or len(tasks[-1]) == MAX_TURNS_IN_A_TASK or _opens_a_task(turn, tasks[-1]):
            tasks.append([])
        tasks[-1].append(turn)
    return tasks


def _opens_a_task(turn: StoredTurn, earlier: Sequence[StoredTurn]) -> bool:
    """Whether a turn asks for other work. "Now add a test for it" names none, and stays with its task."""
    reading = turn.reading
    if reading.refused or earlier[-1].reading.was_stopped or reading.concedes:
        return False
    lasts = max(it.lasts for it in reading.said)
    opens_with_one = reading.said[0].act == "task" and reading.said[0].lasts < WORTH_KEEPING
    is_an_order = opens_with_one or (any(it.act == "task" for it in reading.said) and lasts < ADDS)
    if not is_an_order and (earlier[-1].reading.asked or reading.said[0].lasts >= ADDS):
        return False
    own, lately = set(terms(reading.words)), [earlier[0], *earlier[1:][-2:]]
    known = set(
        terms(" ".join([*(f"{it.reading.task} {it.reading.words}" for it in lately), *lately[-1].reading.reply]))
    )
    needed = SAME_TASK if is_an_order else SAME_TALK
    is_about_the_same = len(own & known) >= needed * len(own) or _closeness(turn, lately) >= needed
    return len(own) >= (_MIN_TASK_TERMS if is_an_order else _MIN_TOPIC_TERMS) and not is_about_the_same


def _closeness(turn: StoredTurn, earlier: Sequence[StoredTurn]) -> float:
    """Return the highest cosine between a user's message and anything said earlier, or 0 with no vectors."""
    embedded_by, vectors = turn.embedded
    others = [it.embedded.vectors for it in earlier if it.embedded.vectors and it.embedded.embedded_by == embedded_by]
    highest = max((float((unpack(it) @ unpack(vectors)[0]).max()) for it in others if vectors), default=0)
    return standard_cosine(embedded_by, highest)


def thread_of(turns: Sequence[StoredTurn]) -> Thread | None:
    """Return what a task's turns decided, or None where the user decided nothing."""
    deciding = {place: found for place in range(len(turns)) if (found := _deciding_sentences(turns, place))}
    if not deciding:
        return None
    decided = [it.text for found in deciding.values() for it in found]
    last = max(deciding)
    while later := [it for it in range(last + 1, min(last + 3, len(turns))) if _adds_to_it(turns, it)]:
        last = later[-1]
    task, in_task = _task_of(turns[0].reading)
    said = " ".join(_quotes(turns[: last + 1], deciding=set(deciding), skip=in_task))
    conclusion = _conclusion(turns[max(deciding) : last + 1], " ".join(decided)) or _conclusion(
        turns[min(deciding) : max(deciding)][-1:], " ".join(decided)
    )
    if len(turns) > 1 and all(map(is_a_pointer, decided)):  # A bare "Remember this." means the agent's last answer.
        conclusion = shorten(" ".join(turns[max(deciding) - 1].reading.reply), MAX_CONCLUSION_LENGTH)
    lines = (("Task", task), ("The user said", said), ("The agent concluded", conclusion))
    text = "\n".join(f"{label}: {words}" for label, words in lines if words)
    return Thread(turns[: last + 1], task or shorten(said, MAX_TASK_LENGTH), decided, text)


def _deciding_sentences(turns: Sequence[StoredTurn], place: int) -> list[UserSentence]:
    reading = turns[place].reading
    has_a_sign = reading.concedes or reading.refused or (place > 0 and turns[place - 1].reading.was_stopped)
    gives_an_order = (reading.said[0].act == "task" or reading.is_an_essay) and not has_a_sign
    is_opening = gives_an_order or (place == 0 and not (reading.is_answer or reading.task))
    needed = (DECIDES_AT_THE_OPENING if is_opening else DECIDES) - LESS_WITH_A_SIGN * bool(has_a_sign)
    if any(it.act == TOLD_ALONE for it in reading.said):  # What stands beside a rule is mostly its reason.
        return [it for it in reading.said if it.act == "decision" and it.lasts >= max(needed, DECIDES_BESIDE_A_RULE)]
    if AMENDS.search(reading.words) and (
        found := [it for it in reading.said if it.lasts >= ADDS or _names_a_number(it)]
    ):
        return found
    if all(is_a_pointer(it.text) for it in reading.said):
        return reading.said if place and turns[place - 1].reading.reply else []
    # One likely sentence among questions and musings is more often a misreading than a decision.
    is_mostly_so = fmean(it.lasts for it in reading.said) >= needed * MOSTLY
    if not (is_mostly_so or reading.concedes):
        needed = 1 if is_opening else max(needed, DECIDES_BY_ITSELF)
    return [it for it in reading.said if it.lasts >= needed]


def _adds_to_it(turns: Sequence[StoredTurn], place: int) -> bool:
    """Whether a turn after a decision goes on with it: it may last, gives a value, or answers the agent's question."""
    needed = WORTH_KEEPING if turns[place - 1].reading.asked else ADDS
    return any(it.act != TOLD_ALONE and (it.lasts >= needed or _gives_a_value(it)) for it in turns[place].reading.said)


def _names_a_number(said: UserSentence) -> bool:
    return said.act != "question" and bool(numbers(said.text))


def _gives_a_value(said: UserSentence) -> bool:
    return said.act != "task" and _names_a_number(said)


def _task_of(opening: TurnReading) -> tuple[str, int]:
    """Return the task, and how many of the opening message's sentences it took."""
    if opening.task:
        return opening.task, 0
    said = opening.said
    count = next(
        (place for place, it in enumerate(said) if it.lasts >= (DECIDES if place else DECIDES_AT_THE_OPENING)),
        len(said),
    )
    return shorten(" ".join(it.text for it in opening.said[:count]), MAX_TASK_LENGTH), count


def _quotes(turns: Sequence[StoredTurn], *, deciding: set[int], skip: int) -> Iterator[str]:
    """Yield what each turn adds, in quotes. Where it is too much, the sentences least likely to last are left out."""
    whole = deciding | {
        place for place in range(1, len(turns)) if turns[place - 1].reading.asked or _adds_to_it(turns, place)
    }
    candidates = [
        (place, number, it)
        for place, turn in enumerate(turns)
        for number, it in enumerate(turn.reading.said)
        if (place > 0 or number >= skip)
        and (it.lasts >= WORTH_KEEPING or _gives_a_value(it) or (place in whole and it.act not in _NO_CONTENT))
    ]
    kept, room = set(), MAX_SAID_LENGTH
    for place, number, it in sorted(candidates, key=lambda each: -each[2].lasts - ADDS * _gives_a_value(each[2])):
        if (room := room - len(it.text)) >= 0:
            kept.add((place, number))
    for place, turn in enumerate(turns):
        if words := " ".join(it.text for number, it in enumerate(turn.reading.said) if (place, number) in kept):
            question = turns[place - 1].reading.asked if place and _LEANS_ON_A_QUESTION.match(words) else ""
            question = question if len(terms(question)) >= _MIN_QUESTION_TERMS else ""
            refusal = f"(refusing `{turn.reading.refused}`) " if turn.reading.refused else ""
            yield f"{refusal or (question and f'(asked: {question}) ')}“{words}”"


def _conclusion(turns: Sequence[StoredTurn], decided: str) -> str:
    """Return the sentences of an answer that restate the decision, from the turn whose answer does that best."""
    wanted, best, best_score = {*terms(decided)}, "", 0
    for turn in turns:
        shared = [len(wanted & {*terms(it)}) + bool(identifiers(it)) for it in turn.reading.reply]
        if turn.reading.concedes and (why := next(filter(_STATES_A_FACT.match, turn.reading.reply[:2]), None)):
            shared[turn.reading.reply.index(why)] += _MIN_SHARED_WITH_THE_DECISION  # It says why the user was right.
        kept, room = [], MAX_CONCLUSION_LENGTH
        for place in sorted(range(len(shared)), key=lambda it: -shared[it]):
            if shared[place] >= _MIN_SHARED_WITH_THE_DECISION and (room := room - len(turn.reading.reply[place])) >= 0:
                kept.append(place)
        if (score := sum(shared[it] for it in kept)) > best_score:
            best, best_score = " ".join(turn.reading.reply[it] for it in sorted(kept)), score
    return best
