import random

import numpy as np
import pytest

from ops.fit_pairs import read_examples, source_digest
from workers.judgement.entailment import Reading, Relation
from workers.lessons.dedupe.classifier import fitted
from workers.lessons.dedupe.comparison import DISTINCT, Pair, PairFinding, PairVerdict, compare
from workers.lessons.dedupe.evaluation import score

SAME, CLASH = PairFinding(PairVerdict.DUPLICATE), PairFinding(PairVerdict.CONTRADICTION)
AGREES, DENIES = Relation(0.99, 0.001), Relation(0.0001, 0.999)


def judged(a, b, relation, cosine=0.9, **reading):
    return compare(Pair(a, b, cosine), relation and (lambda *_: Reading(relation, **reading)))


def test_the_weights_were_fitted_on_todays_examples():
    assert fitted().fitted_on == source_digest(), "Run `python -m ops.fit_pairs`."


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Always pass `--force` to the sync.", "Never pass `--delete` to the sync."),
        ("Always edit setup.cfg by hand.", "Never edit tox.ini by hand."),
        ("Drain node 3 first.", "Never drain node 4 first."),
        ("The sync failed because the disk was full.", "The sync failed because the disk was not full."),
    ],
)
def test_other_things_and_other_occasions_never_conflict(a, b):
    assert judged(a, b, DENIES) == DISTINCT


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Keep a few old builds.", "Keep 4 old builds."),
        ("Close the stream with care.", "Close the stream with close_all."),
        ("Sync the folder with -a.", "Sync the folder with -r."),
    ],
)
def test_another_number_or_identifier_never_merges(a, b):
    assert not judged(a, b, AGREES).hides_one


@pytest.mark.parametrize("relation", [AGREES, DENIES])
@pytest.mark.parametrize("other", ["Bill Umbrella by the hour.", "Bill Hooli by the week."])
def test_lines_of_one_shape_that_differ_in_a_name_are_never_hidden(other, relation):
    assert not judged("Bill Wayne by the hour.", other, relation).hides_one


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("Keep backups for 7 days.", "Keep backups for 30 days.", CLASH),
        ("Run the relay on port 25.", "Use port 587 for the relay.", CLASH),
        ("Run the relay on port 25.", "Never run the relay on port 587.", DISTINCT),
        ("Run the relay on port 25.", "Run the backup relay on port 587.", DISTINCT),
        ("Wait 5 seconds before a restart.", "Wait 9 seconds after a restart.", DISTINCT),
        ("Test on Python 3.12.", "Test on Python 3.13.", DISTINCT),
        ("Always sign tags.", "Sign tags.", DISTINCT),
    ],
)
def test_with_no_entailment_model_only_another_value_is_found(a, b, expected):
    assert judged(a, b, None) == expected


def test_a_conflict_with_a_long_text_is_never_plain():
    rule, reason = (
        "Do not sign the release tags",
        ", as the keys that we would need for it are kept by a team that is often away.",
    )
    signed = "Release tags should be signed, so that all who install a release can tell who made it."
    assert judged("Release tags should be signed.", rule, DENIES) == CLASH
    assert judged(signed, rule + reason, DENIES) == CLASH._replace(is_plain=False)


def test_only_the_state_of_the_fitted_entailment_model_counts():
    def findings(read_by):
        texts = "Tidy the queue each night.", "Empty the queue at night."
        states = (np.array(it.state) * 100 for it in fitted().with_state.values())
        return {judged(*texts, Relation(0.4, 0.02), state=it, read_by=read_by).verdict for it in states}

    assert (len(findings("another")), findings(fitted().read_by)) == (1, set(PairVerdict))


def test_lessons_that_are_far_apart_are_never_hidden():
    texts = "Release tags should be signed.", "Do not sign the release tags."
    assert [judged(*texts, DENIES, it) for it in (0.35, 0.45, 0.55)] == [
        DISTINCT,
        CLASH._replace(is_plain=False),
        CLASH,
    ]


def test_a_finding_does_not_depend_on_which_text_comes_first():
    chance = random.Random(0)
    for a, b, *_ in chance.sample(list(read_examples()), 200):
        relations = {text: chance.choice([AGREES, DENIES, Relation(0.3, 0.3), Relation(0, 0)]) for text in (a, b)}
        found = {
            compare(Pair(*it, 0.8), lambda premise, _, by=relations: Reading(by[premise])) for it in ((a, b), (b, a))
        }
        assert len(found) == 1, (a, b)


def test_only_a_plain_verdict_counts_as_hiding_a_lesson():
    labels = [PairVerdict.DUPLICATE, *[PairVerdict.DISTINCT] * 4]
    likely = SAME._replace(is_plain=False)
    scores = score(labels, [likely, likely, CLASH, DISTINCT, DISTINCT], judge="test")
    assert (scores.distinct_hidden_rate, scores.false_merges, scores.false_contradictions) == (0.25, 0, 1)
    assert (scores.macro_f1, scores.plain_macro_f1) == (0.6667, 0.375)
