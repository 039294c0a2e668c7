"""The rules of recall: what applies at all, and what comes first."""

import math

import numpy as np
from numpy.typing import NDArray

from workers.lessons.recall.bm25 import WordMatch

RRF_K = 60
# Cosines come on the default model's scale, whichever model gave them: see `model_reach`.
COSINE_FLOOR = 0.40
# A short query scores low against a long text, so shared words lower the floor.
COSINE_FLOOR_WITH_WORDS, SOME_WORDS = 0.30, 0.30
MOST_WORDS = 0.75
RULE_COSINE_BY_SHARED_WORDS = np.array([COSINE_FLOOR, 0.32, 0.25])
# With no vectors, or in a language that the model cannot read, words alone decide.
HALF_THE_WORDS, A_FEW_WORDS = 0.5, 0.2
# An identifier that many lessons hold says little about which one is meant.
MAX_IDENTIFIER_SHARE, ALWAYS_RARE_UP_TO = 0.05, 20

# Neighbouring places in both rankings differ by under 2%, so these move a lesson by a few places at most.
SAME_CATEGORY_BOOST, RELATED_CATEGORY_BOOST = 0.05, 0.025
BOOST_PER_DOUBLING_OF_SUPPORT, MAX_SUPPORT_BOOST = 0.01, 0.05
MAX_USEFULNESS_BOOST = 0.10
IN_DOUBT = 0.8  # About fifteen places.
_MIN_WEIGHT = 1 - MAX_USEFULNESS_BOOST
_MAX_WEIGHT = 1 + MAX_USEFULNESS_BOOST + MAX_SUPPORT_BOOST + SAME_CATEGORY_BOOST

BLOCKING_COSINE, BLOCKING_WORDS, BLOCKING_COSINE_IN_OTHER_WORDS = 0.60, 2, 0.80


def applies(*, words: WordMatch, cosine: NDArray[np.float32], has_vectors: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Say for each passage whether it is close enough to the query, in meaning or in words."""
    by_meaning = (cosine >= COSINE_FLOOR) | ((cosine >= COSINE_FLOOR_WITH_WORDS) & (words.coverage >= SOME_WORDS))
    by_words_alone = (words.coverage >= HALF_THE_WORDS) | ((words.shared_terms >= 2) & (words.coverage >= A_FEW_WORDS))
    return np.where(has_vectors, by_meaning | (words.coverage >= MOST_WORDS), by_words_alone)


def users_rule_applies(*, words: WordMatch, cosine: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Say which passages apply if they are a user's rule, which holds for more than the task that brought it up."""
    return cosine >= RULE_COSINE_BY_SHARED_WORDS[np.minimum(words.shared_terms, 2)]


def is_telling_identifier(*, holders: int, documents: int) -> bool:
    """Whether few enough lessons hold an identifier for it to say which one is meant."""
    return 0 < holders <= max(ALWAYS_RARE_UP_TO, MAX_IDENTIFIER_SHARE * documents)


def is_close_enough_to_block(*, cosine: float | None, shared_words: int, names_the_act: bool) -> bool:
    """Whether an action matches a guardrail well enough to be stopped. The same subject alone is too little."""
    if not names_the_act:
        return (cosine or 0) >= BLOCKING_COSINE_IN_OTHER_WORDS
    return (cosine or 0) >= BLOCKING_COSINE or shared_words >= BLOCKING_WORDS


def reciprocal_ranks(
    items: NDArray[np.int32], scores: NDArray[np.float32]
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Return where each item first stands in a ranking, best first, and its share of a fused score.

    Equal scores share a rank.
    """
    firsts = np.sort(np.unique(items, return_index=True)[1])
    falling = -scores[firsts]
    return firsts, 1 / (RRF_K + 1 + np.searchsorted(falling, falling))


def contenders(shares: NDArray[np.float64], limit: int) -> NDArray[np.intp]:
    """Return the places of the shares that some `weight` could bring into the first `limit`."""
    last = np.sort(shares)[-limit:].min(initial=np.inf)
    return np.flatnonzero(shares * _MAX_WEIGHT >= last * _MIN_WEIGHT)


def weight(*, category: str, asked_category: str | None, support: int, helped: int = 0, outcomes: int = 0) -> float:
    """Return the factor by which category, support and usefulness move a lesson's score."""
    boost = min(MAX_SUPPORT_BOOST, BOOST_PER_DOUBLING_OF_SUPPORT * math.log2(max(support, 1)))
    # From -1 to 1, and near 0 until there are outcomes.
    boost += MAX_USEFULNESS_BOOST * (2 * (helped + 1) / (outcomes + 2) - 1)
    if asked_category is not None:
        if f"{category}/".startswith(f"{asked_category}/"):
            boost += SAME_CATEGORY_BOOST
        elif category.split("/")[0] == asked_category.split("/")[0]:
            boost += RELATED_CATEGORY_BOOST
    return 1 + boost
