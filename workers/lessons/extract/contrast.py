"""How two pieces of advice differ in their wording: in what they advise, or only in what they are about."""

import re
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from workers.judgement.words import NUMBER_WORDS, STOP_WORDS, terms
from workers.lessons.extract.cues import OPENING_LENGTH
from workers.wording import capitalized


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# With this share of their words in the same order, two sentences are one template filled in twice.
PARALLEL = 0.55

_WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d]\w*|[%$]")
_PROHIBITION = re.compile(
    r"(?i)\b(?:never|do not|don['’]t|avoid|stop|(?:must|should)(?: not|n['’]t)|no longer|skip(?= the))\s+"
)
_LEADING_ORDER = re.compile(r"(before|prior to|after) ([^,]+), (.+)")
_ORDER = re.compile(r"\b(before|prior to|after|then|first,? and)\b")
_NO_MEANING = _set("the a an always never do not don t avoid must should")
_VALUE_AFTER = _set("port to of at is be timeout limit size version python node java than within every after over $")
_UNIT = re.compile(
    r"%|percent|ms|s|m|h|[kmgt]i?b|retries|(?:time|sec|min|(?:milli)?second|minute|hour|day|week|month|year|attempt|"
    r"byte|character|char|space|word|line|worker|thread|connection|replica|row|item|record|dollar|request|token)s?"
)
_CHOICE_AFTER = _set("use using prefer choose pick with as via by over than")
# "In Redis" may be a means, but "in staging" is where the advice holds.
_PLACE_AFTER = _set("in into to on")
_SCOPES = _set("staging production prod development dev ci test tests testing local")
_OPPOSITES = {
    frozenset(pair.split("/"))
    for pair in _set(
        """before/after first/last enable/disable on/off allow/block allow/deny include/exclude keep/delete keep/remove
        keep/drop increase/decrease raise/lower ascending/descending synchronously/asynchronously public/private
        manually/automatically required/optional accept/reject open/closed true/false short/long oldest/newest
        small/large formal/casual above/below high/low"""
    )
}
_LIGHT_VERBS = frozenset(terms("use run call execute serve set listen bind expose keep put make ever"))
_ORDERING = _set("over than instead before after then")


class Contrast(NamedTuple):
    """What sets two pieces of advice apart."""

    other_subject: bool
    """They are about different things, as "retry search calls" and "retry payment calls" are."""
    other_advice: bool
    """They are the same sentence, but for a value, an order or an opposite."""
    other_means: bool
    """They are the same sentence, but for a tool or a place."""


def forbidden(text: str) -> str:
    """Return the first clause with its prohibition taken out, or an empty text if it has none."""
    clause = re.split(r"[;:.] | - | — ", text)[0]
    permitted, count = _PROHIBITION.subn("", clause, count=1)
    return f"{capitalized(permitted).rstrip('.')}." if count else ""


def contrast(a: str, b: str) -> Contrast:
    """Find whether two pieces of advice differ in their subject, in what they advise, or in their means."""
    words_a, words_b = _words(a), _words(b)
    labels_a, labels_b = _numbers_that_name(words_a), _numbers_that_name(words_b)
    other_label = bool(labels_a - set(words_b) and labels_b - set(words_a))
    if not other_label and (_reverse_an_order(a, b) or _set_another_value(words_a, words_b)):
        return Contrast(False, True, False)
    alignment = SequenceMatcher(None, _stems(words_a), _stems(words_b), autojunk=False)
    if other_label or alignment.ratio() < PARALLEL:
        return Contrast(other_label, False, False)
    edits = [edit for edit in alignment.get_opcodes() if edit[0] != "equal"]
    if edits and sorted(words_a) == sorted(words_b):
        return Contrast(False, bool(_ORDERING & set(words_a[edits[0][1] : edits[-1][2]])), False)
    kinds = {
        _kind_of_swap(words_a[start_a:end_a], words_b[start_b:end_b], after=words_a[start_a - 1] if start_a else "")
        for _, start_a, end_a, start_b, end_b in edits
    } - {"nothing"}
    return Contrast("subject" in kinds, kinds == {"advice"}, kinds == {"means"})


def _steps(text: str) -> tuple[set[str], set[str]]:
    """Return the terms of what comes first and of what comes second. Both are empty where no order is given."""
    text = text[:OPENING_LENGTH].lower()
    if found := _LEADING_ORDER.match(text):
        is_reversed, parts = found[1] != "after", (found[2], found[3])
    elif found := _ORDER.search(text):
        is_reversed, parts = found[1] == "after", (text[: found.start()], text[found.end() :])
    else:
        return set(), set()
    first, second = (set(terms(part)) for part in (parts[::-1] if is_reversed else parts))
    return first - second, second - first


def _reverse_an_order(a: str, b: str) -> bool:
    (first_a, second_a), (first_b, second_b) = _steps(a), _steps(b)
    kept = len(first_a & first_b) + len(second_a & second_b)
    crossed = len(first_a & second_b), len(second_a & first_b)
    smaller = min(len(first_a), len(second_b)), min(len(second_a), len(first_b))
    are_the_same_steps = all(2 * shared > size for shared, size in zip(crossed, smaller, strict=True))
    return are_the_same_steps and sum(crossed) > kept and bool(forbidden(a)) == bool(forbidden(b))


def _set_another_value(a: list[str], b: list[str]) -> bool:
    """Whether two texts give one setting different values.

    Their words may be in any order: "serve it on port 80" against "use port 8080 for it".
    """
    settings_a, settings_b = ({pair for pair in pairwise(words) if pair[1][0].isdigit()} for words in (a, b))
    if not len(settings_a) == len(settings_b) == 1:
        return False
    [(name_a, value_a)], [(name_b, value_b)] = settings_a, settings_b
    apart_from = set(terms(f"{a[0]} {b[0]} {value_a} {value_b}"))
    about_a, about_b = (set(terms(" ".join(words[1:]))) - _LIGHT_VERBS for words in (a, b))
    openings = {a[0], b[0]} - {*a[1:], *b[1:]}
    are_verbs = all(set(terms(word)) <= _LIGHT_VERBS for word in openings)
    is_about_one_thing = are_verbs and about_a - apart_from == about_b - apart_from
    return name_a == name_b and name_a not in STOP_WORDS and value_a != value_b and is_about_one_thing


def forbidden_act(text: str) -> set[str]:
    """Return the terms of the first telling word that a prohibition names: "force" and "push" in "never force-push"."""
    found = _PROHIBITION.search(text[:OPENING_LENGTH])
    following = text[found.end() : found.end() + 200].split() if found else []
    return next(filter(None, (set(terms(word.replace("-", " "))) - _LIGHT_VERBS for word in following)), set())


def _words(text: str) -> list[str]:
    return [
        NUMBER_WORDS.get(word, word) for word in _WORD.findall(text[:OPENING_LENGTH].lower()) if word not in _NO_MEANING
    ]


def _stems(words: list[str]) -> list[str]:
    return ["".join(terms(word)) or word for word in words]


def _numbers_that_name(words: list[str]) -> set[str]:
    """Return the numbers that name a thing, as in "shard 2" and "on a 503", unlike "port 80" and "3 times"."""
    return {
        word
        for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False)
        if word[0].isdigit() and before not in _VALUE_AFTER and not _UNIT.fullmatch(after)
    }


def _kind_of_swap(old: list[str], new: list[str], *, after: str) -> str:
    if frozenset(old + new) in _OPPOSITES:
        return "advice"
    content_old, content_new = ([word for word in words if word not in STOP_WORDS] for words in (old, new))
    if not content_old and not content_new:
        return "nothing"
    if not content_old or not content_new or not after:
        return "wording"  # Words added, or another verb.
    if content_old[0][0].isdigit() and content_new[0][0].isdigit():
        return "advice"
    is_means = after in _CHOICE_AFTER or (after in _PLACE_AFTER and not _SCOPES & {*old, *new})
    if is_means:
        return "means"
    is_noun_phrase = content_old == old and content_new == new and max(len(old), len(new)) <= 2
    return "subject" if is_noun_phrase else "wording"
