import numpy as np
import pytest

from workers.lessons.recall import ranking
from workers.lessons.recall.vectors import SHORTLIST, PassageVectors


def unit(vectors):
    return (vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)).astype(np.float32)


def bank(count, dimensions=384):
    """Around 40 subjects that all lean one way, as a model's vectors do."""
    chance = np.random.default_rng(count)
    subjects = chance.normal(size=dimensions) / 2 + chance.normal(size=(40, dimensions))
    vectors = unit(subjects[chance.integers(40, size=(count, 2))] + chance.normal(size=(count, 2, dimensions)))
    held = PassageVectors()
    for start in range(0, count, 700):
        held.set(list(range(start, min(count, start + 700))), vectors[start : start + 700])
    return held, vectors, unit(subjects + chance.normal(size=subjects.shape))


@pytest.mark.parametrize("dimensions", [384, 100])
def test_a_small_banks_cosines_are_all_there_to_two_places(dimensions):
    held, vectors, queries = bank(900, dimensions)
    everything = np.ones(905, dtype=bool)
    assert held.present(905).tolist() == [True] * 900 + [False] * 5
    assert held.cosines(queries[0], everything)[:900] == pytest.approx((vectors @ queries[0]).max(axis=1), abs=0.005)
    assert held.cosines(queries[0], everything, first_only=True)[:900] == pytest.approx(
        vectors[:, 0] @ queries[0], abs=0.005
    )


def test_a_large_banks_shortlist_holds_the_nearest_of_those_that_may_be_seen_and_those_asked_for():
    held, vectors, queries = bank(6 * SHORTLIST)
    visible = np.arange(len(vectors)) % 2 == 0
    for query in queries[:10]:
        exact = (vectors @ query).max(axis=1)
        farthest = np.argsort(exact)[:3]
        cosines = held.cosines(query, visible, also=farthest)
        wanted = [*np.argsort(-exact * visible)[:50], *farthest]
        assert cosines[wanted] == pytest.approx(exact[wanted], abs=0.005)
        assert np.count_nonzero(cosines) <= SHORTLIST + 3


def test_no_weight_brings_an_item_that_is_no_contender_into_the_first_places():
    shares = 1 / (ranking.RRF_K + np.arange(1, 200))
    most = ranking.weight(category="a", asked_category="a", support=10**6, helped=10**6, outcomes=10**6)
    least = ranking.weight(category="a", asked_category="b", support=0, helped=0, outcomes=10**6)
    assert list(ranking.contenders(shares, 5)) == [
        place for place, share in enumerate(shares) if share * most >= shares[4] * least
    ]
