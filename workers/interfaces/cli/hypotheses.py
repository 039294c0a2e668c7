"""`hotwash hypotheses`: show predictions, and what a confidence has been worth."""

import json
from collections.abc import Iterator
from typing import Annotated

import typer

from hotwash.hypotheses import Calibration, Hypothesis
from workers.hypotheses.responses import HypothesisDetail
from workers.hypotheses.rules.stages import Stage
from workers.interfaces.cli.forecast_import import import_forecasts
from workers.interfaces.cli.options import Agent, Json, Namespace, OnlyAgent, Service, setting
from workers.interfaces.cli.terminal import Columns, out, pairs, percent, plain, print_json, print_rows, say, when
from workers.wording import counted

group = typer.Typer(
    help="List, show and import predictions, and see what a confidence has been worth.", no_args_is_help=True
)
group.command("import")(import_forecasts)

_PROCESS_CLASSES = {
    "earned_confirmed": "the agent expected it, and it came true",
    "lucky_confirmed": "the agent was unsure or doubted it, and it came true",
    "unlucky_corrected": "the agent expected it, and it proved false",
    "deserved_corrected": "the agent was unsure or doubted it, and it proved false",
}


def print_hypotheses(listed: list[Hypothesis]) -> None:
    """Print hypotheses as a table."""
    columns: Columns[Hypothesis] = {
        "Id": lambda it: it.id,
        "Stage": lambda it: it.outcome or it.stage,
        "Confidence": lambda it: percent(it.confidence),
        "Surprise": lambda it: "" if it.surprise is None else it.surprise,
        "Claim": lambda it: it.claim,
    }
    print_rows(listed, columns, if_empty="There are no hypotheses to show.")


@group.command("list")
def list_hypotheses(
    stage: Annotated[Stage | None, typer.Option(case_sensitive=False, help="Show only those in this stage.")] = None,
    category: Annotated[str | None, typer.Option(help="Show only those in this category.")] = None,
    namespace: Namespace = None,
    agent: OnlyAgent = None,
    as_json: Json = False,
) -> None:
    """List hypotheses, the oldest first."""
    found = Service(namespace).pages(Hypothesis, "hypotheses", agent=agent, stage=stage, category=category)
    found.show(print_hypotheses, as_json=as_json)


@group.command()
def show(
    name: Annotated[str, typer.Argument(metavar="ID")], namespace: Namespace = None, as_json: Json = False
) -> None:
    """Show a hypothesis with its evidence, and what was learned from it."""
    Service(namespace).get(HypothesisDetail, "hypothesis", id=name).show(print_hypothesis, as_json=as_json)


def print_hypothesis(it: HypothesisDetail) -> None:
    """Print a hypothesis with all that is known of it."""
    say(plain(it.id, "bold"), "  ", it.claim)
    out.print(pairs(((label, value) for label, value in _details(it) if value), indent=2))


def _details(it: HypothesisDetail) -> Iterator[tuple[str, object]]:
    note = it.outcome if it.stage == "resolved" else ", ".join(filter(None, [it.outcome, it.gap_type]))
    yield "stage", f"{it.stage} ({note})" if note else it.stage
    yield "formed", f"by {it.agent} in the category {it.category}, at {when(it.formed_at)}"
    yield "from goal", it.source_goal
    yield "reasoning", it.reasoning
    yield "pre-mortem", it.premortem
    for name, why in (it.consulted or {}).items():
        yield "consulted", f"{name}, as {why}"
    stated, calibrated = percent(it.confidence), percent(it.calibrated_confidence)
    yield "confidence", stated if calibrated == stated else f"{stated}, or {calibrated} going by the agent's record"
    yield "lowered", "; ".join(it.adjustments or ())
    yield "due", when(it.resolves_no_earlier_than)
    yield "deadline", when(it.resolves_by)
    yield "criteria", it.resolution_criteria or it.resolves_when
    yield "check", it.check and json.dumps(it.check)
    yield "waits for", it.waits_for
    for said in it.evidence:
        note = "" if said.counted else " (not counted)"
        yield "evidence", f"{said.verdict} from {said.source}{note}: {said.detail or said.override or ''}"
    # With one source that counted, the detail would only repeat its evidence.
    is_repeat = it.surprise is not None and [said.counted for said in it.evidence] == [True]
    yield "outcome", None if is_repeat else it.outcome_detail
    yield "dissent", it.dissent and plain(it.dissent, "yellow")
    process = it.process_score and f": {_PROCESS_CLASSES[it.process_score.dual_classification]}"
    yield "surprise", it.surprise is not None and f"{it.surprise} of 10{process or ''}"
    if it.context and it.context.consulted:
        yield "briefing", f"{it.context.usefulness}. {it.context.chain_note}"
    if doubted := it.reconciliation:
        beliefs = ["the belief in this claim"] if doubted.beliefs else []
        categories = (f"the category {name}" for name in doubted.tree_nodes)
        yield "to recheck", ", ".join([*doubted.lessons, *doubted.pattern_signatures, *beliefs, *categories])
    yield "cause", it.cause
    yield "lessons", ", ".join(it.lessons or ())
    yield "replay", it.replay_note


@group.command()
def calibrate(
    confidence: Annotated[str, typer.Argument(help="A confidence, such as 0.9 or 90%.")],
    namespace: Namespace = None,
    agent: Agent = None,
    as_json: Json = False,
) -> None:
    """Show the real chance behind a confidence, going by an agent's past predictions."""
    agent = setting("agent", agent)
    answer = Service(namespace).get(Calibration, "calibration", confidence=confidence, agent=agent)
    if as_json:
        print_json(answer.json)
    elif (fit := answer.value).outcomes:
        basis = counted(fit.outcomes, "outcome")
        say(f"When {agent} says {fit.stated:.0%}, the real chance is about {fit.calibrated:.0%}, going by {basis}.")
    else:
        say(f"No prediction of {agent}'s has been resolved yet, so {fit.stated:.0%} is taken at its word.")
