"""Find text that quotes something which is being forgotten, even cut short or made into a label."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain

from hotwash.envelope import KEY_FIELDS
from workers.judgement.common_words import common_stems
from workers.judgement.words import STOP_WORDS, terms

RUN_LENGTH, COMMON_RUN_LENGTH = 4, 5
_MIN_SHORT_PHRASE, _MIN_WHOLE, _MIN_CODE, _MIN_NUMBER, _MIN_RARE_WORD = 10, 4, 5, 9, 16
_WORD = re.compile(r"[^\W_]+")

# They hold our own words, which everything else may hold too.
_CHOICES = {*KEY_FIELDS, "status", "outcome_class", "origin", "verdict", "horizon", "kind", "applies_to", "priority"}
_CHOICES |= {"role", "tool", "stated_by", "filled_from_trace"}

Phrase = tuple[str, ...]


def words_of(text: str) -> Phrase:
    """Split a text into its words, in lower case."""
    return tuple(_WORD.findall(text.casefold()))


def strings_in(value: object, *, keys_too: bool = False) -> Iterator[str]:
    """Yield each string in some parsed JSON."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from strings_in([*(value if keys_too else ()), *value.values()], keys_too=keys_too)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from strings_in(item, keys_too=keys_too)


def said_in(document: str) -> list[str]:
    """Return the texts in the JSON of a message or of a model's reply."""
    try:
        parsed = json.loads(document, object_hook=lambda it: {k: v for k, v in it.items() if k not in _CHOICES})
    except ValueError:
        return [document]
    return list(strings_in(parsed))


def _is_telling(word: str) -> bool:
    """Whether a word is like a code or a rare name, which our own sentences never hold."""
    is_code = not word.isalpha() and len(word) >= (_MIN_NUMBER if word.isdigit() else _MIN_CODE)
    return is_code or len(word) >= _MIN_RARE_WORD or (not word.isascii() and len(word) >= _MIN_WHOLE)


def _runs(words: Phrase, length: int) -> Iterator[Phrase]:
    return zip(*(words[start:] for start in range(length)), strict=False)


@lru_cache(maxsize=100_000)
def _is_common(word: str) -> bool:
    """Whether this is a word of everyday English or of everyday software work, in any of its forms."""
    return len(word) <= _MIN_RARE_WORD and (word in STOP_WORDS or common_stems().issuperset(terms(word)))


def _is_stock_phrase(words: Phrase) -> bool:
    """Whether two people could well write these words with no knowledge of each other."""
    return all(map(_is_common, words))


def _long_runs(words: Phrase) -> Iterator[Phrase]:
    """Yield each run of words that is too long to be shared by chance, with its stop words left out."""
    return _runs(tuple(word for word in words if word not in STOP_WORDS), COMMON_RUN_LENGTH)


class Quotes:
    """The phrases by which a quote of some texts is known.

    A quote shares four words in a row with a text, or all of a shorter one, or one word that is like a code. Where
    all of those words are common ones, it has to be the whole text, or share five words that are not stop words.
    """

    def __init__(self, texts: Iterable[str]) -> None:
        self._phrases: set[Phrase] = set()
        self._wholes: set[Phrase] = set()
        for words in map(words_of, texts):
            self._phrases.update(run for run in _runs(words, RUN_LENGTH) if not _is_stock_phrase(run))
            self._phrases.update(_long_runs(words), ((word,) for word in words if _is_telling(word)))
            letters = sum(map(str.isalpha, "".join(words[:RUN_LENGTH])))
            is_stock = _is_stock_phrase(words)
            if 1 < len(words) < RUN_LENGTH and letters >= _MIN_SHORT_PHRASE and not is_stock:
                self._phrases.add(words)
            elif (len(words) < RUN_LENGTH or is_stock) and letters >= _MIN_WHOLE:
                self._wholes.add(words)  # Such as a tag. Inside a sentence it would match by chance.
        self._index()

    def _index(self) -> None:
        self._first_words = {phrase[0] for phrase in (*self._phrases, *self._wholes)}

    def _shared(self, words: Phrase) -> set[Phrase]:
        if self._first_words.isdisjoint(words):
            return set()
        short_runs = (run for length in range(1, RUN_LENGTH + 1) for run in _runs(words, length))
        return self._phrases.intersection(chain(short_runs, _long_runs(words)))

    def allow(self, texts: Iterable[str]) -> None:
        """Stop counting what these texts also say, as it does not rest on the forgotten text alone."""
        for words in map(words_of, texts):
            self._phrases -= self._shared(words)
            self._wholes.discard(words)
        self._index()

    def are_in(self, value: object, *, keys_too: bool = False, beyond: Iterable[str] = ()) -> bool:
        """Whether some text or JSON holds a quote. What the texts in `beyond` also say does not count."""
        return bool(self._found(strings_in(value, keys_too=keys_too)) - self._found(beyond))

    def _found(self, texts: Iterable[str]) -> set[Phrase]:
        return set().union(*(self._shared(words) | ({words} & self._wholes) for words in map(words_of, texts)))
