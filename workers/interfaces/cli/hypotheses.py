"""`hotwash hypotheses`."""

import json
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from workers.hypotheses.rules.stages import Stage
from workers.interfaces.cli.forecast_import import import_forecasts
from workers.interfaces.cli.options import Agent, Json, Namespace, OnlyAgent, Service, setting
from workers.interfaces.cli.terminal import out, pairs, percent, plain, print_json, print_rows, say, when
from workers.wording import counted

group = typer.Typer(help="Predictions, and what became of them.", no_args_is_help=True)
group.command("import")(import_forecasts)


def print_hypotheses(listed: list[dict[str, Any]], *, as_json: bool = False) -> None:
    columns: dict[str, Any] = {
        "Id": "id",
        "Stage": lambda it: it["outcome"] or it["stage"],
        "Given": lambda it: percent(it["confidence"]),
        "Surprise": lambda it: "" if it["surprise"] is None else it["surprise"],
        "Claim": "claim",
    }
    print_rows(listed, columns, as_json=as_json, if_empty="No hypotheses.")


@group.command("list")
def list_hypotheses(
    stage: Annotated[Stage | None, typer.Option(case_sensitive=False)] = None,
    category: str | None = None,
    namespace: Namespace = None,
    agent: OnlyAgent = None,
    as_json: Json = False,
) -> None:
    """List hypotheses, the oldest first."""
    print_hypotheses(
        list(Service(namespace).pages("hypotheses", agent=agent, stage=stage, category=category)), as_json=as_json
    )


@group.command()
def show(
    name: Annotated[str, typer.Argument(metavar="ID")], namespace: Namespace = None, as_json: Json = False
) -> None:
    """Show a hypothesis with its evidence, and what was learned from it."""
    hypothesis = Service(namespace).get("hypothesis", id=name)
    print_json(hypothesis) if as_json else print_hypothesis(hypothesis)


def print_hypothesis(it: dict[str, Any]) -> None:
    say(plain(it["id"], "bold"), "  ", it["claim"])
    out.print(pairs(((label, value) for label, value in _details(it) if value), indent=2))


def _details(it: dict[str, Any]) -> Iterator[tuple[str, object]]:
    yield "stage", ", ".join(filter(None, [it["stage"], it["outcome"], it["stage"] != "resolved" and it["gap_type"]]))
    yield "formed", f"by {it['agent']} in {it['category']}, at {when(it['formed_at'])}"
    yield "confidence", f"{percent(it['confidence'])}; calibrated, {percent(it['calibrated_confidence'])}"
    yield "gates", "; ".join(it["adjustments"] or ())
    yield "due", f"from {when(it['resolves_no_earlier_than'])} to {when(it['resolves_by'])}"
    yield "criteria", it["resolution_criteria"] or it["resolves_when"]
    yield "check", it["check"] and json.dumps(it["check"])
    yield "waits on", it["waits_for"]
    for said in it["evidence"]:
        note = "" if said["counted"] else " (not counted)"
        yield "evidence", f"{said['verdict']} from {said['source']}{note}: {said['detail'] or said['override'] or ''}"
    yield "outcome", it["outcome_detail"]
    yield "dissent", it["dissent"] and plain(it["dissent"], "yellow")
    process = it["process_score"] and f"; {it['process_score']['dual_classification'].replace('_', ' ')}"
    yield "surprise", it["surprise"] is not None and f"{it['surprise']} of 10{process or ''}"
    yield "context", it["context"] and f"{it['context']['usefulness']}. {it['context']['chain_note']}"
    yield "to recheck", ", ".join(name for names in (it["reconciliation"] or {}).values() for name in names)
    yield "cause", it["cause"]
    yield "lessons", ", ".join(it["lessons"] or ())
    yield "replay", it["replay_note"]


@group.command()
def calibrate(
    confidence: Annotated[str, typer.Argument(help="Such as 0.9 or 90%.")],
    namespace: Namespace = None,
    agent: Agent = None,
    as_json: Json = False,
) -> None:
    """Show what a confidence has been worth from an agent."""
    agent = setting("agent", agent)
    answer = Service(namespace).get("calibration", confidence=confidence, agent=agent)
    if as_json:
        print_json(answer)
    else:
        basis = counted(answer["outcomes"], "outcome")
        say(f"From {agent}, {answer['stated']:.0%} is worth {answer['calibrated']:.0%}, by {basis}.")
