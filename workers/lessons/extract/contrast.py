"""What the wording of two texts shows with no model: that they are about different things, or set another value."""

import re
from difflib import SequenceMatcher
from itertools import pairwise

from workers.judgement.small_words import word_set
from workers.judgement.words import NUMBER_WORDS, STOP_WORDS, numbers, particulars, terms
from workers.lessons.commands.programs import PROGRAMS, SUBCOMMANDS, WITHOUT_SUBCOMMANDS
from workers.lessons.extract.cues import OPENING_LENGTH

# With this share of their words in the same order, two sentences are one template filled in twice.
PARALLEL = 0.55

_WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d]\w*|[%$]")
_PROHIBITION = re.compile(
    r"(?i)\b(?:never|do not|don['’]t|avoid|stop|(?:must|should)(?: not|n['’]t)|no longer|skip(?= the))\s+"
)
_NO_MEANING = word_set("the a an always never do not don t avoid must should")
_VERSION_AFTER = word_set("version python java")
_VALUE_AFTER = word_set("port to of at is be timeout limit size than within every after over $") | _VERSION_AFTER
_UNIT = re.compile(
    r"%|percent|ms|s|m|h|[kmgt]i?b|retries|(?:time|sec|min|(?:milli)?second|minute|hour|day|week|month|year|attempt|"
    r"byte|character|char|space|word|line|worker|thread|connection|replica|row|item|record|dollar|request|token)s?"
)
_CHOICE_AFTER = word_set("use using prefer choose pick with as via by over than")
# "In Redis" may be a means, but "in staging" is where the advice holds.
_PLACE_AFTER = word_set("in into to on")
_SCOPES = word_set("staging production prod development dev ci test tests testing local")
_OPPOSITES = {
    frozenset(pair.split("/"))
    for pair in word_set(
        """before/after first/last enable/disable on/off allow/block allow/deny include/exclude keep/delete keep/remove
        keep/drop increase/decrease raise/lower ascending/descending synchronously/asynchronously public/private
        manually/automatically required/optional accept/reject open/closed true/false short/long oldest/newest
        small/large formal/casual above/below high/low"""
    )
}
_LIGHT_VERBS = frozenset(terms("use run call execute serve set listen bind expose keep put make ever"))
_FILLER = _LIGHT_VERBS | word_set("for on to at of is be now")


def forbidden_act(text: str) -> set[str]:
    """Return the terms of the first telling word that a prohibition names: "force" and "push" in "never force-push".

    A program's name comes with its subcommand, as a rule against `terraform destroy` is not one against Terraform.
    """
    found = _PROHIBITION.search(text[:OPENING_LENGTH])
    following = [it.strip("`.,;") for it in text[found.end() : found.end() + 200].split()] if found else []
    for word, after in pairwise([*following, ""]):
        if act := set(terms(word.replace("-", " "))) - _LIGHT_VERBS:
            has_subcommand = word in PROGRAMS and word not in WITHOUT_SUBCOMMANDS and after in SUBCOMMANDS
            return act | set(terms(after)) if has_subcommand else act
    return set()


def name_different_things(a: str, b: str) -> bool:
    """Whether each text has an identifier, a flag or a number that names a thing ("shard 2") which the other lacks."""
    names_a, names_b = (particulars(it) - numbers(it) for it in (a, b))
    has_own_names = any(it not in b.lower() for it in names_a) and any(it not in a.lower() for it in names_b)
    return has_own_names or _have_other_labels(_words(a), _words(b))


def have_other_subjects(a: str, b: str) -> bool:
    """Whether two texts are one sentence about two things, as "retry search calls" and "retry payment calls" are."""
    words_a, words_b = _words(a), _words(b)
    if _have_other_labels(words_a, words_b):
        return True
    alignment = SequenceMatcher(None, _stems(words_a), _stems(words_b), autojunk=False)
    if alignment.ratio() < PARALLEL or sorted(words_a) == sorted(words_b):
        return False
    return any(
        _swaps_the_subject(words_a[start_a:end_a], words_b[start_b:end_b], after=words_a[start_a - 1])
        for edit, start_a, end_a, start_b, end_b in alignment.get_opcodes()
        if edit == "replace" and start_a  # The first word is the verb.
    )


def set_another_value(a: str, b: str) -> bool:
    """Whether two texts say the same but for one setting's value: "serve it on port 80", "use port 8080 for it"."""
    if max(len(a), len(b)) > OPENING_LENGTH or _PROHIBITION.search(a) or _PROHIBITION.search(b):
        return False
    words_a, words_b = _words(a), _words(b)
    about_a, about_b = (set(_stems(it)) - _FILLER for it in (words_a, words_b))
    own_a, own_b = about_a - about_b, about_b - about_a
    return len(own_a) == len(own_b) == 1 and own_a <= _values(words_a) and own_b <= _values(words_b)


def _words(text: str) -> list[str]:
    return [
        NUMBER_WORDS.get(word, word) for word in _WORD.findall(text[:OPENING_LENGTH].lower()) if word not in _NO_MEANING
    ]


def _stems(words: list[str]) -> list[str]:
    return [word if word[0].isdigit() else "".join(terms(word)) or word for word in words]


def _numbers_in_context(words: list[str]) -> list[tuple[str, str, str]]:
    return [it for it in zip(["", *words], words, [*words[1:], ""], strict=False) if it[1][0].isdigit()]


def _values(words: list[str]) -> set[str]:
    """Return the numbers that set something. A version does not, as a project may support several."""
    return {
        number
        for before, number, after in _numbers_in_context(words)
        if _UNIT.fullmatch(after) or (before in _VALUE_AFTER - _VERSION_AFTER and "." not in number)
    }


def _labels(words: list[str]) -> set[str]:
    """Return the numbers that name a thing, as in "shard 2" and "on a 503", unlike "port 80" and "3 times"."""
    return {
        number
        for before, number, after in _numbers_in_context(words)
        if before not in _VALUE_AFTER and not _UNIT.fullmatch(after)
    }


def _have_other_labels(a: list[str], b: list[str]) -> bool:
    return bool(_labels(a) - set(b) and _labels(b) - set(a))


def _swaps_the_subject(old: list[str], new: list[str], *, after: str) -> bool:
    """Whether a short noun phrase gives way to another, which is no opposite, value or means."""
    is_noun_phrase = max(len(old), len(new)) <= 2 and STOP_WORDS.isdisjoint(old + new)
    is_advice = frozenset(old + new) in _OPPOSITES or (old[0][0].isdigit() and new[0][0].isdigit())
    is_means = after in _CHOICE_AFTER or (after in _PLACE_AFTER and not _SCOPES & {*old, *new})
    return is_noun_phrase and not is_advice and not is_means
