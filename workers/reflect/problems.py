"""Whether two wordings are one problem, and the label that they share."""

import re

import numpy as np

from workers.judgement.entailment import Entailer
from workers.judgement.meaning import Meaning, as_matrix, slug
from workers.judgement.words import identifiers, terms

NEAR_COSINE = 0.6
SAME_COSINE = 0.8
SAME_COSINE_UNCHECKED = 0.7
SAME_WORDS = 0.6
_LIKELY = 0.5
_NEIGHBOURS = 2
# Digits that stand alone, with their unit. Those in a name, such as S3 or ORA-00942, stay.
_AMOUNT = re.compile(r"(?<![\w.:/#-])[#$€£]?\d[\d.,:/T-]{0,30}(?:%|[A-Za-z]{1,3})?(?!\w)")
_DATE_WORD = re.compile(r"(?i)\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun|to|yester)day|again)\b")
_STATUS = re.compile(
    r"(?i)\b(?:returns?|returned|got|gives?|gave|with|an?|http|status) ([45]\d\d)\b(?! ?(?:ms|s|[kmg]b)\b)"
)
_RUN_ID = re.compile(r"(?i)\b(?=[a-f-]{0,40}\d)(?=\d{0,40}[a-f])[0-9a-f][0-9a-f-]{6,40}\b")


def without_amounts(text: str) -> str:
    """Remove what varies between reports of one problem: amounts, dates, words for days, and run ids."""
    return " ".join(_DATE_WORD.sub("", _AMOUNT.sub("", _RUN_ID.sub("", text))).split()) or text


def label_for(text: str) -> str:
    """Return a stable label for a problem, with no amount or date in it."""
    return slug(without_amounts(text))


def stems(text: str) -> list[str]:
    """Return the stems of a text's words, without the terms that match a name from code as a whole."""
    return [it for it in terms(text) if it[0] != "="]


def _codes(text: str) -> set[str]:
    return identifiers(_RUN_ID.sub("", text)) | set(_STATUS.findall(text))


def _words(text: str) -> set[str]:
    return set(terms(without_amounts(text)))


def is_same_problem(a: Meaning, b: Meaning, entailer: Entailer | None = None) -> bool:
    """Whether two texts describe one problem, by their error codes, words, vectors and entailment.

    It is looser than for lessons: amounts may differ, and a wrong "same" costs at most one question.
    """
    codes_a, codes_b = _codes(a.text), _codes(b.text)
    if codes_a - codes_b and codes_b - codes_a:
        return False
    words_a, words_b, cosine = _words(a.text), _words(b.text), a.cosine(b)
    if words_a == words_b:
        return bool(words_a) or a.text == b.text
    if cosine is None:
        return len(words_a & words_b) >= SAME_WORDS * len(words_a | words_b)
    if cosine < NEAR_COSINE or not words_a & words_b:
        return False
    if entailer is None:
        is_a_swap = len(words_a - words_b) == len(words_b - words_a) == 1
        return cosine >= (SAME_COSINE if is_a_swap else SAME_COSINE_UNCHECKED)
    plain = [without_amounts(it.text) for it in (a, b)]
    relations = [entailer.relate(*plain), entailer.relate(*reversed(plain))]
    if min(it.contradiction for it in relations) >= _LIKELY:
        return False
    return cosine >= SAME_COSINE or max(it.entailment for it in relations) >= _LIKELY


class KnownProblems:
    """Finds the label of a problem that has been seen before.

    Only each label's first wording is compared, so a label cannot drift.
    """

    def __init__(self, entailer: Entailer | None) -> None:
        self._entailer = entailer
        self._meanings: dict[str, Meaning] = {}
        self._words: dict[str, set[str]] = {}
        self._vectors: dict[str, tuple[list[str], list[bytes]]] = {}

    def __contains__(self, label: str) -> bool:
        return label in self._meanings

    def add(self, label: str, meaning: Meaning) -> None:
        """Remember a label with its first wording."""
        self._meanings[label], self._words[label] = meaning, _words(meaning.text)
        if meaning.vector is not None:
            labels, vectors = self._vectors.setdefault(meaning.embedded_by, ([], []))
            labels.append(label)
            vectors.append(meaning.vector)

    def find(self, meaning: Meaning) -> str | None:
        """Return the label of a known problem that is the same, or None. Only the few nearest are checked."""
        words = _words(meaning.text)
        overlaps = {label: len(words & it) / len(words | it) for label, it in self._words.items() if words & it}
        by_words = sorted(overlaps, key=lambda label: -overlaps[label])[:_NEIGHBOURS]
        nearest = dict.fromkeys([label_for(meaning.text), *by_words[:1], *self._nearest(meaning), *by_words])
        return next(
            (it for it in nearest if it in self and is_same_problem(meaning, self._meanings[it], self._entailer)), None
        )

    def _nearest(self, meaning: Meaning) -> list[str]:
        if meaning.vector is None or meaning.embedded_by not in self._vectors:
            return []
        labels, vectors = self._vectors[meaning.embedded_by]
        cosines = as_matrix(vectors) @ as_matrix([meaning.vector])[0]
        return [labels[number] for number in np.argsort(-cosines, kind="stable")[:_NEIGHBOURS]]
