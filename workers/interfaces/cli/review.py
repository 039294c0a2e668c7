"""`hotwash review`: resolve hypotheses, learn from them, and report their accuracy."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import BaseModel

from hotwash.errors import HotwashError
from workers.hypotheses.accuracy.responses import AccuracyReport, CategoryComparison
from workers.hypotheses.responses import (
    Consolidation,
    CycleSpark,
    HypothesisDetail,
    LearnResult,
    Mode,
    ResolveResult,
    Review,
)
from workers.interfaces.cli.accuracy import print_comparison, print_report, write_page
from workers.interfaces.cli.answers import Answer
from workers.interfaces.cli.hypotheses import print_hypotheses, print_hypothesis
from workers.interfaces.cli.options import Json, Namespace, Service
from workers.interfaces.cli.terminal import err, heading, out, pairs, plain, print_json, say
from workers.interfaces.cli.waiting import Patience
from workers.wording import counted

_MAX_ROWS = 20
_TRIGGER_LABELS = {
    "prioritise_learning": "run of misses",
    "violation_analysis": "confident miss",
    "underconfidence": "doubted, but true",
    "still_trackable": "long open",
    "explore": "one category only",
}


class CycleResults(BaseModel):
    """The `results` of a full cycle, as far as commands show them."""

    resolve: ResolveResult
    learn: LearnResult
    report: AccuracyReport
    patterns: Consolidation
    spark: CycleSpark


def _flag(name: str, text: str) -> Any:
    return typer.Option(name, help=text, show_default=False)


def review(
    resolve: Annotated[bool, _flag("--resolve", "Resolve what is due. This is the default.")] = False,
    learn: Annotated[bool, _flag("--learn", "Draw lessons from the hypotheses that are resolved.")] = False,
    report: Annotated[bool, _flag("--accuracy-report", "Show accuracy and calibration.")] = False,
    full_cycle: Annotated[bool, _flag("--full-cycle", "Run all the steps of the nightly review.")] = False,
    categories: Annotated[
        tuple[str, str] | None,
        typer.Option("--category-comparison", metavar="A B", help="Test whether two categories differ."),
    ] = None,
    hypothesis: Annotated[
        str | None, typer.Option(metavar="ID", help="Try to resolve this one, even if not due.")
    ] = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the report as an HTML page.")] = None,
    timeout: Annotated[float | None, typer.Option(min=0, help="Stop waiting after this many seconds.")] = None,
    namespace: Namespace = None,
    agent: Annotated[str | None, _flag("--agent", "Report on this agent alone.")] = None,
    as_json: Json = False,
) -> None:
    """Resolve hypotheses, learn from them, and report how well they went."""
    modes = [
        resolve and not hypothesis,
        learn,
        report or (bool(html) and not full_cycle),
        full_cycle,
        categories,
        hypothesis,
    ]
    if sum(map(bool, modes)) > 1:
        raise typer.BadParameter("give only one mode; --html goes with --accuracy-report or --full-cycle")
    service = Service(namespace, agent=agent)
    if categories:
        comparison = service.get(
            CategoryComparison, "accuracy/comparison", a=categories[0], b=categories[1], agent=agent
        )
        comparison.show(print_comparison, as_json=as_json)
    elif hypothesis:
        run_review(service, "resolve", hypothesis=hypothesis, timeout=timeout)
        _show_one(service.get(HypothesisDetail, "hypothesis", id=hypothesis), as_json=as_json)
    elif full_cycle:
        cycle = run_full_cycle(service, timeout=timeout)
        cycle.show(_print_cycle, as_json=as_json)
        if html:
            write_page(html, cycle.value.report)
    elif report or html:
        accuracy = service.get(AccuracyReport, "accuracy", agent=agent)
        accuracy.show(print_report, as_json=as_json)
        if html:
            write_page(html, accuracy.value)
    elif learn:
        results = run_review(service, "learn", timeout=timeout).results
        Answer(LearnResult, results["learn"]).show(_print_learned, as_json=as_json)
    else:
        results = run_review(service, "resolve", timeout=timeout).results
        Answer(ResolveResult, results["resolve"]).show(_print_resolved, as_json=as_json)


def run_review(service: Service, mode: Mode, *, hypothesis: str | None = None, timeout: float | None) -> Review:
    """Start a review and wait for its end. The workers do it, so it goes on if this command is stopped."""
    patience, running = Patience(timeout), service.post(Review, "reviews", mode=mode, hypothesis=hypothesis).value
    with err.status("Reviewing"):
        while running.state == "running":
            patience.pause()
            running = patience.ask(partial(service.get, Review, f"reviews/{running.id}")).value
    if running.state == "failed":
        raise HotwashError(f"The review stopped: {running.error}. `hotwash dead retry` resumes it at that step.")
    return running


def run_full_cycle(service: Service, *, timeout: float | None) -> Answer[CycleResults]:
    """Run all the nightly steps, and return their results."""
    return Answer(CycleResults, run_review(service, "full-cycle", timeout=timeout).results)


def _show_one(found: Answer[HypothesisDetail], *, as_json: bool) -> None:
    result = found.value.outcome or "PENDING"
    if as_json:
        print_json({"result": result, **found.json})
    else:
        say(plain(result, "bold"))
        print_hypothesis(found.value)


def _print_resolved(result: ResolveResult) -> None:
    others = {
        "resolved before": result.already_resolved,
        "still active": result.still_active,
        "not yet due": result.skipped_not_due,
        "with a deadline within 48 hours": result.resolving_soon,
        "waiting for a measurement": result.measurement_pending,
        "expired": result.expired,
        "unresolvable": result.unresolvable,
        "closed as micro-hypotheses": result.micro_settled,
    }
    rest = ", ".join(f"{number:,} {label}" for label, number in others.items() if number)
    resolved = f"{result.newly_resolved:,} {'hypothesis' if result.newly_resolved == 1 else 'hypotheses'}"
    say(f"This review resolved {resolved}.", f" Among the others: {rest}." if rest else "")
    if result.resolved_hypotheses:
        print_hypotheses(result.resolved_hypotheses[:_MAX_ROWS])
    rows = [
        *(
            (_TRIGGER_LABELS.get(it.kind, it.kind.replace("_", " ")), it.text)
            for it in result.triggered_reviews[:_MAX_ROWS]
        ),
        *(("level", text) for text in result.level_changes[:_MAX_ROWS]),
    ]
    if vague := result.needs_judgement[:_MAX_ROWS]:
        rows.append(("needs judgement", f"These are overdue, and too vague to resolve: {', '.join(vague)}."))
    out.print(pairs(rows))


def _print_learned(result: LearnResult) -> None:
    misses = counted(result.violations_recorded, "wrong prediction")
    say(f"Learned from {counted(result.hypotheses_learned, 'outcome')}, with {misses}.")
    rows = [
        (it.id, f"{it.violation_type or 'right'}, which gave {', '.join(it.lessons) or 'no lesson'}")
        for it in result.learned_hypotheses[:_MAX_ROWS]
    ]
    out.print(pairs(rows))


def _print_cycle(results: CycleResults) -> None:
    heading("Resolve")
    _print_resolved(results.resolve)
    heading("Learn")
    _print_learned(results.learn)
    heading("Report")
    print_report(results.report)
    heading("Patterns, replay and follow-up goals")
    listed = results.patterns.model_dump() | results.spark.model_dump()
    out.print(pairs((name.replace("_", " "), ", ".join(ids[:_MAX_ROWS]) or "none") for name, ids in listed.items()))
