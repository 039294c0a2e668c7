import json

import pytest

from tests.support.up import ROOT, run_cli
from workers.judgement.entailment import entailment_model
from workers.lessons.dedupe.comparison import Pair, PairFinding, PairVerdict
from workers.lessons.dedupe.pair_judges import judge_locally


@pytest.mark.parametrize(
    ("premise", "hypothesis", "expected"),
    [
        ("A man is eating pizza.", "A man eats something.", [-4.542, 3.299, -0.243]),
        ("Always retry on a timeout.", "Never retry on a timeout.", [5.688, -3.640, -2.502]),
        ("The cache was cold. " * 30 + "The sky is green.", "The sky is blue.", [3.688, -2.316, -1.409]),
    ],
    ids=["entailment", "contradiction", "past the exact positions"],
)
def test_our_graph_gives_the_logits_of_the_transformers_library(entailment, premise, hypothesis, expected):
    assert list(entailment_model(entailment).get().logits(premise, hypothesis).values()) == pytest.approx(
        expected, abs=0.3
    )


@pytest.mark.parametrize(
    "texts",
    [
        ("Run the tests before you commit.", "Run the tests before committing."),
        ("Delete temp files after a run.", "Remove temp files after a run."),
    ],
)
def test_a_small_edit_that_keeps_the_meaning_is_a_plain_duplicate(entailment, texts):
    assert judge_locally(Pair(*texts, 0.9), entailment_model(entailment).get()) == PairFinding(PairVerdict.DUPLICATE)


def test_a_user_can_score_the_local_judge(embeddings, entailment, tmp_path):
    scores = json.loads(
        run_cli("lessons", "evaluate", ROOT / "tests/support/pairs.jsonl", "--json", home=tmp_path).stdout
    )
    assert scores["macro_f1"] >= 0.8
    assert max(scores["false_merge_rate"], scores["false_contradiction_rate"]) <= 0.05


def test_a_user_can_score_their_own_model(embeddings, entailment, model, tmp_path):
    pairs = [
        {"a": "Pin versions.", "b": f"Pin {it} versions.", "label": label}
        for it, label in (("all", "duplicate"), ("no", "contradiction"))
    ]
    (tmp_path / "pairs.json").write_text(json.dumps(pairs))
    model.says({"verdicts": [{"pair": number, "verdict": "duplicate"} for number in (1, 2)]})
    scores = json.loads(
        run_cli("lessons", "evaluate", tmp_path / "pairs.json", "--json", home=tmp_path, **model.settings).stdout
    )
    assert (scores["judge"], scores["macro_f1"], scores["false_merges"]) == ("openai:scripted", 0.3333, 1)
