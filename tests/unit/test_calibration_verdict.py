import numpy as np
import pytest

from workers.hypotheses.rules.calibration_verdict import THIS_AGENT, Stated, assess
from workers.statistics import Share, binomial_test


def judged(*counts):
    return assess([Stated(*it) for it in counts], THIS_AGENT)


@pytest.mark.parametrize(
    ("counts", "verdict", "words"),
    [
        ([(0.9, 120, 200), (0.1, 80, 200)], "overconfident", "90% sure on average, and right 60% of the time (400 "),
        ([(0.6, 180, 200), (0.4, 20, 200)], "underconfident", "60% sure on average, and right 90%"),
        ([(0.9, 180, 200), (0.1, 20, 200)], "well calibrated", "90% sure on average, and right 90%"),
        ([(1.0, 200, 200)], "well calibrated", "100% sure"),
        ([(0.75, 73_000, 100_000)], "well calibrated", "right 73%"),
        # Opposite faults, which leave the whole record as sure as it is right.
        ([(0.7, 150, 300), (0.3, 2, 200)], "overconfident", "when it says 70%, it is right 50% of the time (300 "),
        ([(0.95, 150, 200), (0.55, 152, 200)], "underconfident", "when it says 55%, it is right 76%"),
        (
            [(0.6, 30, 60), (0.7, 35, 60), (0.8, 41, 60), (0.9, 48, 60), (0.4, 30, 100), (0.3, 20, 100)],
            "overconfident",
            "when it says 50% or more: it was 75% sure on average, and right 64%",
        ),
        ([(0.7, 29, 50), (0.3, 9, 50)], "too few to tell", "So far it was 70% sure on average, and right 70%"),
        ([(0.7, 7, 10)], "too few to tell", "With 10 resolved predictions"),
        ([(0.99, 0, 9)], "too few to tell", "With 9 resolved predictions"),
        ([], "too few to tell", "With 0 resolved predictions"),
    ],
)
def test_the_verdict_and_its_figures(counts, verdict, words):
    found = judged(*counts)
    assert (found.verdict, words in found.text) == (verdict, True), found.text


def test_each_faulty_bin_gets_a_sentence():
    assert judged((0.75, 1391, 2046), (0.1, 80, 200), (0.55, 55, 100)).faulty_bins == {
        1: "This agent is overconfident: when it says 10%, the claim comes true 40% of the time (200 predictions).",
        7: "This agent is overconfident: when it says 75%, it is right 68% of the time (2,046 predictions).",
    }


def simulated(size, *, stretch, seed, forecasters=200):
    """The assessments of forecasters who state the true log-odds times `stretch`."""
    random = np.random.default_rng(seed)
    for _ in range(forecasters):
        chances = random.uniform(0.02, 0.98, random.integers(1, 15))
        totals = random.multinomial(size, np.full(len(chances), 1 / len(chances)))
        stated = 1 / (1 + ((1 - chances) / chances) ** stretch)
        counts = zip(stated.tolist(), random.binomial(totals, chances).tolist(), totals.tolist(), strict=True)
        yield judged(*(it for it in counts if it[2]))


@pytest.mark.parametrize("size", [10, 40, 200, 1000, 10_000])
def test_calibrated_forecasters_are_rarely_faulted(size):
    found = list(simulated(size, stretch=1, seed=size))
    assert np.mean([it.verdict.endswith("confident") or bool(it.faulty_bins) for it in found]) <= 0.05
    if size >= 1000:
        assert np.mean([it.verdict == "well calibrated" for it in found]) >= 0.95


@pytest.mark.parametrize(("stretch", "verdict"), [(2, "overconfident"), (0.5, "underconfident")])
def test_miscalibrated_forecasters_are_found(stretch, verdict):
    assert np.mean([it.verdict == verdict for it in simulated(500, stretch=stretch, seed=1)]) >= 0.9


@pytest.mark.parametrize(
    ("share", "chance", "p_value"),
    [(Share(2, 10), 0.5, 2 * 56 / 1024), (Share(3, 3), 0.1, 0.002), (Share(5, 10), 0.5, 1), (Share(9, 10), 1.0, 0)],
)
def test_the_binomial_test(share, chance, p_value):
    assert binomial_test(share, chance) == pytest.approx(p_value)
