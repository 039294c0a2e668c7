"""Judge whether a forecaster is overconfident, underconfident or well calibrated, and say so in a sentence.

Each prediction is read from its favoured side: a claim given 10% is 90% sure, and right if it proves false. So being
too sure of likely claims and too sure of unlikely ones add up, where the plain averages would cancel.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from workers.hypotheses.rules.scoring import FAVOURED_FROM, conviction
from workers.knowledge.tree import ENOUGH_OUTCOMES
from workers.statistics import Z_95, Share, binomial_test
from workers.wording import counted

CalibrationVerdict = Literal["overconfident", "underconfident", "well calibrated", "too few to tell"]

BINS = 10
MIN_IN_A_PART = 5
# With thousands of predictions, a gap too small to act on is still significant.
MIN_GAP = 0.03
# The share of calibrated forecasters that may be faulted: half by the whole record, and half by its parts.
FALSE_ALARMS = 0.05
# Finding no fault is not enough for "well calibrated". The record must also rule out a gap larger than this.
MAX_GAP_IF_CALIBRATED = 0.10


class Stated(NamedTuple):
    """A confidence, how many of the claims that were given it came true, and how many were given it."""

    confidence: float
    came_true: int
    total: int


class Record(NamedTuple):
    """Some predictions: how sure they were of the favoured side on average, and how often that side happened."""

    sure: float
    right: Share

    @property
    def gap(self) -> float:
        """How much surer the predictions were than they were right."""
        return round(self.sure - self.right.rate, 9)

    @property
    def fault(self) -> CalibrationVerdict:
        return "overconfident" if self.gap > 0 else "underconfident"

    def is_clearly_off(self, significant_below: float) -> bool:
        """Tell whether the gap is large enough to act on, and too large for chance.

        Unequal confidences vary less than their mean would, so testing against the mean errs toward silence.
        """
        return abs(self.gap) >= MIN_GAP and binomial_test(self.right, self.sure) < significant_below


class Voice(NamedTuple):
    """The words for whoever made the predictions."""

    who_is: str
    it_is: str
    it_was: str
    it_says: str


YOU = Voice("You are", "you are", "you were", "you say")
THIS_AGENT = Voice("This agent is", "it is", "it was", "it says")
THESE_AGENTS = Voice("These agents are", "they are", "they were", "they say")


class Assessment(NamedTuple):
    """The verdict on a record, with its sentence, and a sentence for each bin whose confidence is clearly off."""

    verdict: CalibrationVerdict
    text: str
    faulty_bins: dict[int, str]


def bin_of(confidence: float) -> int:
    """Return the number of a confidence's bin, from 0 for 0-9% to 9 for 90-100%."""
    # The nudge keeps 0.7, which is stored as a hair less, in its own bin.
    return min(int(confidence * BINS + 1e-9), BINS - 1)


def assess(counts: Sequence[Stated], voice: Voice) -> Assessment:
    """Judge a record as a whole, and then each side of 50% and each bin, as opposite faults can hide in the whole."""
    total = sum(it.total for it in counts)
    if total < ENOUGH_OUTCOMES:
        return Assessment("too few to tell", _too_few(total, voice), {})
    whole, sides, bins = _record(counts), _by_side(counts), _by_bin(counts)
    parts = [it for it in (*sides.values(), *bins.values()) if it.right.total >= MIN_IN_A_PART]
    faulty = [it for it in parts if it.is_clearly_off(FALSE_ALARMS / 2 / len(parts))]
    faulty_bins = {number: _of_a_bin(number, it, voice) for number, it in bins.items() if it in faulty}
    if whole.is_clearly_off(FALSE_ALARMS / 2):
        return Assessment(whole.fault, f"{voice.who_is} {whole.fault}: {_on_average(whole, voice)}.", faulty_bins)
    if faulty:
        worded = [(bins[number], text) for number, text in faulty_bins.items()]
        worded += [(it, _of_a_side(side, it, voice)) for side, it in sides.items() if it in faulty]
        worst, text = max(worded, key=lambda pair: abs(pair[0].gap) * pair[0].right.total)
        return Assessment(worst.fault, text, faulty_bins)
    mean_gap = sum(abs(it.gap) * it.right.total for it in sides.values()) / total
    if mean_gap + Z_95 * math.sqrt(whole.sure * (1 - whole.sure) / total) > MAX_GAP_IF_CALIBRATED:
        so_far = f"{voice.it_was} {whole.sure:.0%} sure on average, and right {whole.right.rate:.0%} of the time"
        return Assessment("too few to tell", f"{_too_few(total, voice)} So far {so_far}.", {})
    return Assessment("well calibrated", f"{voice.who_is} well calibrated: {_on_average(whole, voice)}.", {})


def _record(counts: Sequence[Stated]) -> Record:
    total = sum(it.total for it in counts)
    right = sum(it.came_true if it.confidence >= FAVOURED_FROM else it.total - it.came_true for it in counts)
    return Record(math.fsum(conviction(it.confidence) * it.total for it in counts) / total, Share(right, total))


def _by_side(counts: Sequence[Stated]) -> dict[str, Record]:
    sides = {
        "50% or more": [it for it in counts if it.confidence >= FAVOURED_FROM],
        "less than 50%": [it for it in counts if it.confidence < FAVOURED_FROM],
    }
    return {side: _record(these) for side, these in sides.items() if these}


def _by_bin(counts: Iterable[Stated]) -> dict[int, Record]:
    bins = defaultdict(list)
    for it in counts:
        bins[bin_of(it.confidence)].append(it)
    return {number: _record(bins[number]) for number in sorted(bins)}


def _too_few(total: int, voice: Voice) -> str:
    resolved = counted(total, "resolved prediction")
    return f"With {resolved}, it is too early to say whether {voice.who_is.lower()} well calibrated."


def _on_average(record: Record, voice: Voice) -> str:
    right = f"right {record.right.rate:.0%} of the time ({record.right.total:,} predictions)"
    return f"{voice.it_was} {record.sure:.0%} sure on average, and {right}"


def _of_a_side(side: str, record: Record, voice: Voice) -> str:
    return f"{voice.who_is} {record.fault} when {voice.it_says} {side}: {_on_average(record, voice)}."


def _of_a_bin(number: int, record: Record, voice: Voice) -> str:
    if number >= bin_of(FAVOURED_FROM):
        found = f"{record.sure:.0%}, {voice.it_is} right {record.right.rate:.0%}"
    else:
        found = f"{1 - record.sure:.0%}, the claim comes true {1 - record.right.rate:.0%}"
    how_many = f"{record.right.total:,} predictions"
    return f"{voice.who_is} {record.fault}: when {voice.it_says} {found} of the time ({how_many})."
