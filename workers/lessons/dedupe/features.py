"""What the pair classifier knows of two texts. No feature depends on which of them comes first."""

import math
import re
from difflib import SequenceMatcher

from workers.judgement.entailment import Relation
from workers.judgement.words import numbers, share_particulars, terms
from workers.lessons.dedupe.incidents import is_incident
from workers.lessons.extract.contrast import have_other_subjects, name_different_things, set_another_value
from workers.lessons.extract.cues import OPENING_LENGTH

Features = dict[str, float]

_WORD = re.compile(r"\w+")
_NEGATION = re.compile(r"(?i)\b(?:never|not|no|avoid|without|skip|stop)\b|n['’]t\b")
_NAME = re.compile(r"(?<=[a-z,] )[A-Z]\w+|(?<!\w)/[\w/]+")
# No model counts as surer than this, so that one with larger logits cannot outvote the other features.
_LEAST_CHANCE = 0.001


def entailment_features(forward: Relation, backward: Relation) -> Features:
    """Return the lower and the higher of the two directions' scores, as chances and as log-odds against neutral."""
    features: Features = {}
    for label in Relation._fields:
        chances = [getattr(it, label) for it in (forward, backward)]
        odds = [_log(getattr(it, label)) - _log(1 - sum(it)) for it in (forward, backward)]
        features |= {
            f"lower {label}": min(chances),
            f"higher {label}": max(chances),
            f"lower odds of {label}": min(odds),
            f"higher odds of {label}": max(odds),
        }
    return features


def wording_features(a: str, b: str) -> Features:
    """Return how far two texts share their words, their shape and the things that they name."""
    a, b = sorted(it[:OPENING_LENGTH] for it in (a, b))
    terms_a, terms_b = set(terms(a)), set(terms(b))
    own = [terms_a - terms_b, terms_b - terms_a]
    own_shares = [len(own[0]) / max(len(terms_a), 1), len(own[1]) / max(len(terms_b), 1)]
    own_words = [sum(not term.isdigit() for term in it) for it in own]
    words_a, words_b = _WORD.findall(a.lower()), _WORD.findall(b.lower())
    alignment = SequenceMatcher(None, words_a, words_b, autojunk=False)
    edits = [edit for edit, *_ in alignment.get_opcodes() if edit != "equal"]
    negations, incidents = sum(bool(_NEGATION.search(it)) for it in (a, b)), is_incident(a) + is_incident(b)
    return {
        "fewer own terms": math.log1p(min(map(len, own))),
        "more own terms": math.log1p(max(map(len, own))),
        "lower share of own terms": min(own_shares),
        "higher share of own terms": max(own_shares),
        "one has no word of its own": min(own_words) == 0,
        "neither has a word of its own": max(own_words) == 0,
        "words in the same order": alignment.ratio(),
        "edits": math.log1p(len(edits)),
        "one phrase swapped": edits == ["replace"] and min(own_words) > 0,
        "same opening": words_a[:2] == words_b[:2],
        "same ending": words_a[-2:] == words_b[-2:],
        "same particulars": share_particulars(a, b),
        "other numbers": _each_has_its_own(numbers(a), numbers(b)),
        "other value": set_another_value(a, b),
        "other identifiers": name_different_things(a, b),
        "other names": _each_has_its_own(set(_NAME.findall(a)), set(_NAME.findall(b))),
        "other subjects": have_other_subjects(a, b),
        "one negates": negations == 1,
        "both negate": negations == 2,
        "one is a story": incidents == 1,
        "both are stories": incidents == 2,
    }


def _log(chance: float) -> float:
    return math.log(max(chance, _LEAST_CHANCE))


def _each_has_its_own(a: set[str], b: set[str]) -> bool:
    return bool(a - b and b - a)
