"""The cases are model-written, so they show the rules and say nothing of a real model's answers."""

import random

import pytest

from hotwash.messages import GoalCompleted
from workers.lessons.bank.assumptions import assumption_in, unverified_wording
from workers.spark.handlers.substance import why_baseless, why_vague

GOAL = GoalCompleted(
    goal_id="g",
    title="Backfill the invoice table",
    summary="The backfill locked the invoice table for minutes, until I batched the updates by primary key ranges. "
    "I had not known that Postgres holds row locks until the commit. The replica lagged behind.",
)
FILLER = [
    "Yes",
    "It was quick",
    "No, there is nothing that the invoice backfill on Postgres showed.",
    "There were no notable gaps in the Postgres invoice backfill.",
    "The agent did not encounter any knowledge gaps with Postgres row locks.",
    "The record does not say whether Postgres row locks were new to it.",
    "The Postgres invoice backfill with batched updates finished successfully.",
    "Be more careful and test thoroughly before making changes.",
    "This method could be applied to other similar tasks in various domains.",
    "The same approach would work for the payroll and shipping tables.",
    "It could also help with payroll exports and shipping labels.",
    "The agent lacked a deep understanding of the underlying system.",
    "Improve error handling, monitoring and documentation to ensure reliability.",
    "Backfill the invoice table",
]
USEFUL = [
    "Postgres holds row locks until the commit, which I had not known.",
    "Batching updates by primary key ranges would also keep the payroll backfill from locking its table.",
    "No replica keeps up with a backfill that updates the invoice table in one commit.",
    "The approach of batching updates by primary key ranges suits the payroll table too.",
]


@pytest.mark.parametrize("by_model", [False, True])
def test_filler_is_refused_and_a_specific_answer_is_not(by_model):
    assert [it for it in FILLER if not why_vague(it, GOAL, by_model=by_model)] == []
    assert [it for it in USEFUL if why_vague(it, GOAL, by_model=by_model)] == []


def test_a_language_model_must_speak_of_the_record_and_an_agent_need_not():
    invented = "Kubernetes autoscaling with Prometheus alerts would cut the cloud bill."
    assert why_vague(invented, GOAL, by_model=False) is None
    assert "record" in why_vague(invented, GOAL, by_model=True)


def test_a_language_models_assumption_must_be_about_the_goal():
    assumed = ["the replica lag is harmless", "the data was correct", "Kubernetes pods restart"]
    assert [why_baseless(it, GOAL) is None for it in assumed] == [True, False, False]


def test_an_assumption_is_read_back_from_its_lesson():
    chance = random.Random(7)
    words = ["ids", "are", "not", "unique:", "a.b", "(UTC)", "verify", "é", "it\nholds", "assumption"]
    for _ in range(200):
        assumption, check = (" ".join(chance.choices(words, k=chance.randint(1, 8))) for _ in range(2))
        assert assumption_in(unverified_wording(assumption, chance.choice([None, check]))) == assumption
