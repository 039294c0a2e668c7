"""Split a user's message into their own sentences, each with what it does."""

import re
from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

from hotwash.host_text import is_bare_reply, typed_text
from hotwash.redaction import PRIVATE
from workers.judgement.embeddings import Embedder
from workers.judgement.pasted import own_paragraphs
from workers.judgement.sentences import paragraphs
from workers.judgement.speech.classifier import Chances, user_chances

MAX_SENTENCES = 24
_MAX_LENGTH, _MAX_NOTED_LENGTH = 20_000, 1500
_SURE, _MOSTLY = 0.7, 0.45
_SLASH_COMMAND = re.compile(r"/[\w:-]+(?: |$)")
_REMEMBER = re.compile(
    r"(?i)(?:(?:ok(?:ay)?|oh|and|also|btw|please|just),? ){0,3}"
    r"(?:(?:remember|keep in mind|bear in mind|make a note)(?: this| that)?(?: for (?:next time|later|the future))?"
    r"|for (?:future reference|next time|the future)|note for (?:next time|the future))"
    r"(?:[:,] | - |(?<=that) |(?<=remember) (?!to |when |how |what |why |where |if |me\b|th(?:is|at)\W*$))(?=[^?]*$)"
)
_REMEMBER_THAT = re.compile(
    r"(?i)(?:(?:please|and) )?remember (?:this|that)(?: for (?:next time|later|the future))?(?:,? please)?[.!]?"
)
_ORDERING_HEADING = re.compile(r"(?i)^(never|always|do not|don['’]t|avoid): ")
_HANDS_OVER_A_TEXT = re.compile(r"(?i)(?:please )?(?:translate|proofread|rephrase|reword|summari[sz]e)\b[^.:\n]{0,60}:")
_MIN_LATIN_SHARE = 0.7


class Sentence(NamedTuple):
    """One sentence that a user typed."""

    text: str
    chances: Chances

    @property
    def lasts(self) -> float:
        """How likely it is to hold beyond this task, as a rule or as a decision."""
        return self.chances.get("rule", 0) + self.chances.get("decision", 0)

    @property
    def act(self) -> str:
        """Its likeliest label."""
        return max(self.chances, key=self.chances.__getitem__)


def read_message(message: str, embedder: Embedder | None) -> list[Sentence]:
    """Return the sentences that a user typed, without what they pasted. Of a long message, its first and last."""
    typed = typed_text(message[:_MAX_LENGTH])
    if _SLASH_COMMAND.match(typed):
        return [Sentence(typed.splitlines()[0], {"task": 1})]
    texts = list(_own_sentences(typed))
    if texts and all(map(is_a_pointer, texts)):
        return [Sentence(texts[0], {"chat": 1})]
    if texts and _HANDS_OVER_A_TEXT.match(typed):
        return [Sentence(texts[0], {"task": 1})]
    if len(texts) > MAX_SENTENCES:
        texts = texts[: MAX_SENTENCES // 2] + texts[-MAX_SENTENCES // 2 :]
    return [
        _classified(text, embedder, is_marked=_is_marked(texts, place))
        for place, text in enumerate(texts)
        if not is_a_pointer(text) and text != PRIVATE
    ]


def is_a_pointer(sentence: str) -> bool:
    """Whether a sentence is a bare "Remember this.", which points at another sentence."""
    return bool(_REMEMBER_THAT.fullmatch(sentence))


def is_worth_a_note(message: str, embedder: Embedder | None) -> bool:
    """Whether a message is, in the main, a correction or a decision."""
    chances = [it.lasts for it in read_message(message[:_MAX_NOTED_LENGTH], embedder)]
    return bool(chances) and max(chances) >= _SURE and fmean(chances) >= _MOSTLY


def _own_sentences(typed: str) -> Iterator[str]:
    """Yield each sentence. The items of a list keep its heading, which may be what forbids them."""
    for label, sentences in paragraphs("\n\n".join(own_paragraphs(typed))):
        yield f"{label}: {sentences[0]}" if label else sentences[0]
        yield from sentences[1:]


def _is_marked(texts: list[str], place: int) -> bool:
    """Whether a "Remember this." points at this sentence: it follows it, or opens the message just before it."""
    pointers = texts[place + 1 : place + 2] + (texts[:1] if place == 1 else [])
    return any(map(is_a_pointer, pointers))


def _classified(text: str, embedder: Embedder | None, *, is_marked: bool) -> Sentence:
    if asked := _REMEMBER.match(text):
        return Sentence(text[asked.end() :], {"rule": 1})
    if is_marked:
        return Sentence(text, {"rule": 1})
    letters = [it for it in text if it.isalpha()]
    if sum(map(str.isascii, letters)) < _MIN_LATIN_SHARE * len(letters):  # The classifier knows only English.
        return Sentence(text, {"chat": 1})
    chances = user_chances(_ORDERING_HEADING.sub(r"\1 ", text), embedder)
    if text.endswith("?"):  # "Couldn't we just drop them?" may decide something, but is no rule by itself.
        chances = {**chances, "rule": 0, "decision": chances["decision"] + chances["rule"] / 2}
    return Sentence(text, {**chances, "rule": 0, "decision": 0} if is_bare_reply(text) else chances)
