"""Find text that quotes something which is being forgotten, even cut short or made into a label."""

import re
from collections.abc import Iterable, Iterator

RUN_LENGTH = 4
_MIN_SHORT_PHRASE, _MIN_WHOLE, _MIN_CODE, _MIN_RARE_WORD = 10, 4, 5, 16
_WORD = re.compile(r"[^\W_]+")

Phrase = tuple[str, ...]


def words_of(text: str) -> Phrase:
    return tuple(_WORD.findall(text.casefold()))


def strings_in(value: object, *, keys_too: bool = False) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from strings_in([*(value if keys_too else ()), *value.values()], keys_too=keys_too)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from strings_in(item, keys_too=keys_too)


def _is_telling(word: str) -> bool:
    """Our own sentences hold no such word."""
    is_code = len(word) >= _MIN_CODE and not word.isalpha() and not word.isdigit()
    return is_code or len(word) >= _MIN_RARE_WORD or (not word.isascii() and len(word) >= _MIN_WHOLE)


def _runs(words: Phrase, length: int) -> Iterator[Phrase]:
    return zip(*(words[start:] for start in range(length)), strict=False)


class Quotes:
    """A quote shares four words in a row with a text, or all of a shorter one, or one word that is like a code."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._phrases: set[Phrase] = set()
        self._wholes: set[Phrase] = set()
        for words in map(words_of, texts):
            self._phrases.update(_runs(words, RUN_LENGTH), ((word,) for word in words if _is_telling(word)))
            letters = sum(map(str.isalpha, "".join(words[:RUN_LENGTH])))
            if 1 < len(words) < RUN_LENGTH and letters >= _MIN_SHORT_PHRASE:
                self._phrases.add(words)
            elif len(words) < RUN_LENGTH and letters >= _MIN_WHOLE:
                self._wholes.add(words)  # Such as a tag. Inside a sentence it would match by chance.
        self._index()

    def _index(self) -> None:
        self._first_words = {phrase[0] for phrase in (*self._phrases, *self._wholes)}

    def _shared(self, words: Phrase) -> set[Phrase]:
        if self._first_words.isdisjoint(words):
            return set()
        return {run for length in range(1, RUN_LENGTH + 1) for run in _runs(words, length) if run in self._phrases}

    def allow(self, texts: Iterable[str]) -> None:
        """What these also say does not rest on the forgotten text alone."""
        for words in map(words_of, texts):
            self._phrases -= self._shared(words)
            self._wholes.discard(words)
        self._index()

    def are_in(self, value: object, *, keys_too: bool = False) -> bool:
        """`value` is text, or JSON."""
        found = map(words_of, strings_in(value, keys_too=keys_too))
        return any(words in self._wholes or self._shared(words) for words in found)
