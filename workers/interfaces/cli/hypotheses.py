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

group = typer.Typer(help="Predictions, and what became of them.", no_args_is_help=True)
group.command("import")(import_forecasts)


def print_hypotheses(listed: list[Hypothesis]) -> None:
    """Print hypotheses as a table."""
    columns: Columns[Hypothesis] = {
        "Id": lambda it: it.id,
        "Stage": lambda it: it.outcome or it.stage,
        "Given": lambda it: percent(it.confidence),
        "Surprise": lambda it: "" if it.surprise is None else it.surprise,
        "Claim": lambda it: it.claim,
    }
    print_rows(listed, columns, if_empty="No hypotheses.")


@group.command("list")
def list_hypotheses(
    stage: Annotated[Stage | None, typer.Option(case_sensitive=False)] = None,
    category: str | None = None,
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
    gap = it.gap_type if it.stage != "resolved" else None
    yield "stage", ", ".join(filter(None, [it.stage, it.outcome, gap]))
    yield "formed", f"by {it.agent} in {it.category}, at {when(it.formed_at)}"
    yield "from goal", it.source_goal
    yield "reasoning", it.reasoning
    yield "pre-mortem", it.premortem
    for name, why in (it.consulted or {}).items():
        yield "consulted", f"{name}, as {why}"
    yield "confidence", f"{percent(it.confidence)}; calibrated, {percent(it.calibrated_confidence)}"
    yield "gates", "; ".join(it.adjustments or ())
    yield "due", f"from {when(it.resolves_no_earlier_than)} to {when(it.resolves_by)}"
    yield "criteria", it.resolution_criteria or it.resolves_when
    yield "check", it.check and json.dumps(it.check)
    yield "waits on", it.waits_for
    for said in it.evidence:
        note = "" if said.counted else " (not counted)"
        yield "evidence", f"{said.verdict} from {said.source}{note}: {said.detail or said.override or ''}"
    yield "outcome", it.outcome_detail
    yield "dissent", it.dissent and plain(it.dissent, "yellow")
    process = it.process_score and f"; {it.process_score.dual_classification.replace('_', ' ')}"
    yield "surprise", it.surprise is not None and f"{it.surprise} of 10{process or ''}"
    yield "context", it.context and f"{it.context.usefulness}. {it.context.chain_note}"
    in_doubt = it.reconciliation.model_dump().values() if it.reconciliation else ()
    yield "to recheck", ", ".join(name for names in in_doubt for name in names)
    yield "cause", it.cause
    yield "lessons", ", ".join(it.lessons or ())
    yield "replay", it.replay_note


@group.command()
def calibrate(
    confidence: Annotated[str, typer.Argument(help="Such as 0.9 or 90%.")],
    namespace: Namespace = None,
    agent: Agent = None,
    as_json: Json = False,
) -> None:
    """Show what a confidence has been worth from an agent."""
    agent = setting("agent", agent)
    answer = Service(namespace).get(Calibration, "calibration", confidence=confidence, agent=agent)
    if as_json:
        print_json(answer.json)
    else:
        fit = answer.value
        basis = counted(fit.outcomes, "outcome")
        say(f"From {agent}, {fit.stated:.0%} is worth {fit.calibrated:.0%}, by {basis}.")
