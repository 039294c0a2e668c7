"""The rules that a user states: conventions, corrections of how the agent works, and "remember this"."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from statistics import fmean

from hotwash.host_text import is_bare_reply
from hotwash.messages import GoalCompleted
from workers.judgement.speech.user import Sentence
from workers.lessons.conversation.reading import TOLD_ALONE, ReadTurn
from workers.lessons.extract import cues
from workers.lessons.extract.drafts import Draft, from_the_user, kind_of
from workers.lessons.extract.extraction import is_specific

RULE_CHANCE, RULE_AMONG_TALK, LESS_FOR_A_LIKELY_RULE = 0.6, 0.8, 0.15
RULE_BESIDE_AN_ORDER, _MOSTLY_TALK = 0.72, 0.4
# Someone who stops a command to say something is mostly correcting it.
LASTS_ON_A_REFUSAL = 0.3
MAX_RULES, _MAX_RULE_LENGTH = 10, 400
_GOES_ON, _MAX_SENTENCES, _MAX_REASON_LENGTH = 0.3, 3, 200
_OPENING_NOISE = re.compile(
    r"(?i)^(?:(?:no+|nope|wait|stop|hey|oh|ok(?:ay)?|ugh|hmm+|(?:actually )?scratch that|actually"
    r"|btw|fyi|also|again|but|and|please)"
    r"(?:[,.!:]+ | - )|(?:and|but|also|btw|fyi|please) )+"
)
_OTHER_TOOL = re.compile(r"[A-Z][a-z]\w*(?: |$)|mcp__")
_OPENS_WITH_A_WORD = re.compile(r"(?:we|i|you|use|always|never|do|don['’]t|the|run|stop)\b")
_OPENS_AS_A_RULE = re.compile(r"(?i)(?:always|never(?! mind)|from now on|.{0,60} must)\b")
_GIVES_A_REASON = re.compile(r"(?i)(?:because|since|last time)\b")


def take_rules(goal: GoalCompleted, turns: Sequence[ReadTurn]) -> list[Draft]:
    """Return a draft for each rule in these turns that makes sense by itself, and mark its sentences `TOLD_ALONE`."""
    texts = dict.fromkeys(text for turn in turns for text in _rules_in(turn))
    return [from_the_user(text, goal, kind=kind_of(text)) for text in list(texts)[:MAX_RULES]]


def _is_rule(sentence: Sentence, turn: ReadTurn) -> bool:
    """Whether a sentence states a standing rule that can be told without its thread."""
    chance = sentence.chances.get("rule", 0)
    # Among musings and questions, it takes more.
    talk = [it.lasts for it in turn.sentences if it.act != "task"]
    needed = RULE_AMONG_TALK if fmean(talk or [0]) < _MOSTLY_TALK else RULE_CHANCE
    if len(talk) < len(turn.sentences):  # Beside an order, it may be about that order alone.
        needed = max(needed, RULE_BESIDE_AN_ORDER)
    has_a_sign = turn.reading.concedes or bool(_OPENS_AS_A_RULE.match(sentence.text))
    return chance >= needed - LESS_FOR_A_LIKELY_RULE * has_a_sign and _stands_alone(sentence.text)


def _refuses_a_command(turn: ReadTurn) -> bool:
    """Whether a turn is the reason for refusing a shell command. Other tools go by a capitalised name."""
    return bool(turn.reading.refused) and not _OTHER_TOOL.match(turn.reading.refused)


def _stands_alone(text: str) -> bool:
    is_whole = len(text) <= _MAX_RULE_LENGTH and not text.endswith(":")
    return is_whole and is_specific(text) and not cues.ONE_OFF.search(text) and not cues.REFERS_BACK.match(_tidy(text))


def _rules_in(turn: ReadTurn) -> Iterator[str]:
    sentences, words = turn.sentences, turn.reading.words
    if _refuses_a_command(turn) and max(it.lasts for it in sentences) >= LASTS_ON_A_REFUSAL:
        if not cues.ONE_OFF.search(words) and not is_bare_reply(words):
            for said in turn.reading.said:
                said.act = TOLD_ALONE
            yield f"{_tidy(words).rstrip('.')} (the user's reason for refusing `{turn.reading.refused}`)."
        return
    place = 0
    while place < len(sentences):
        count = 1
        if _is_rule(sentences[place], turn):
            count += len(list(takewhile(_goes_on_with_a_rule, sentences[place + 1 : place + _MAX_SENTENCES])))
            for said in turn.reading.said[place : place + count]:
                said.act = TOLD_ALONE
            yield _tidy(" ".join(it.text for it in sentences[place : place + count]))
        place += count


def _goes_on_with_a_rule(sentence: Sentence) -> bool:
    """Whether the sentence after a rule gives its reason, or what to do instead."""
    is_about_it = cues.REFERS_BACK.match(sentence.text) or _GIVES_A_REASON.match(sentence.text)
    may_last = sentence.lasts >= _GOES_ON and sentence.chances.get("rule", 0) < RULE_CHANCE
    return (
        sentence.act not in ("task", "question")
        and len(sentence.text) <= _MAX_REASON_LENGTH
        and bool(is_about_it or may_last)
    )


def _tidy(text: str) -> str:
    rest = _OPENING_NOISE.sub("", text) or text
    # A name from code keeps its case.
    return rest[0].upper() + rest[1:] if _OPENS_WITH_A_WORD.match(rest) else rest
