"""`hotwash review`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from hotwash.errors import HotwashError
from workers.interfaces.cli.accuracy import print_comparison, print_report
from workers.interfaces.cli.hypotheses import print_hypotheses, print_hypothesis
from workers.interfaces.cli.options import Json, Namespace, Service
from workers.interfaces.cli.terminal import err, heading, out, pairs, plain, print_json, say
from workers.interfaces.cli.waiting import Patience
from workers.wording import counted

_MAX_ROWS = 20


def _flag(name: str, text: str) -> Any:
    return typer.Option(name, help=text, show_default=False)


def review(
    resolve: Annotated[bool, _flag("--resolve", "Resolve what is due, and learn nothing yet. The default.")] = False,
    learn: Annotated[bool, _flag("--learn", "Learn from what is resolved.")] = False,
    report: Annotated[bool, _flag("--accuracy-report", "Show accuracy and calibration.")] = False,
    full_cycle: Annotated[bool, _flag("--full-cycle", "All that runs nightly.")] = False,
    categories: Annotated[
        tuple[str, str] | None,
        typer.Option("--category-comparison", metavar="A B", help="Test whether two categories differ."),
    ] = None,
    hypothesis: Annotated[str | None, typer.Option(metavar="ID", help="Try to resolve this one, due or not.")] = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the report as one page.")] = None,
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
    show: Callable[[dict[str, Any]], None]
    service = Service(namespace, agent=agent)
    if categories:
        result, show = (
            service.get("accuracy/comparison", a=categories[0], b=categories[1], agent=agent),
            print_comparison,
        )
    elif hypothesis:
        run_review(service, "resolve", hypothesis=hypothesis, timeout=timeout)
        found = service.get("hypothesis", id=hypothesis)
        result, show = {"result": found["outcome"] or "PENDING", **found}, _print_one
    elif full_cycle:
        result, show = run_review(service, "full-cycle", timeout=timeout), _print_cycle
    elif report or html:
        result, show = service.get("accuracy", agent=agent), print_report
    else:
        mode, show = ("learn", _print_learned) if learn else ("resolve", _print_resolved)
        result = run_review(service, mode, timeout=timeout)[mode]
    print_json(result) if as_json else show(result)
    if html:
        from workers.interfaces.pages.accuracy import accuracy_page

        html.write_text(accuracy_page(result["report"] if full_cycle else result), encoding="utf-8")
        say(f"Wrote {html}.", to=err)


def run_review(service: Service, mode: str, *, hypothesis: str | None = None, timeout: float | None) -> dict[str, Any]:
    """The workers do it, so it goes on if this command is stopped."""
    patience, running = Patience(timeout), service.post("reviews", mode=mode, hypothesis=hypothesis)
    with err.status("Reviewing"):
        while running["state"] == "running":
            patience.pause()
            running = patience.ask(partial(service.get, f"reviews/{running['id']}"))
    if running["state"] == "failed":
        raise HotwashError(f"The review stopped: {running['error']}. `hotwash dead retry` goes on from that step.")
    return dict(running["results"])


def _print_one(result: dict[str, Any]) -> None:
    say(plain(result["result"], "bold"))
    print_hypothesis(result)


def _print_resolved(result: dict[str, Any]) -> None:
    labels = {
        "newly_resolved": "resolved now",
        "already_resolved": "resolved before",
        "still_active": "active",
        "skipped_not_due": "not yet due",
        "resolving_soon": "with a deadline within 48 hours",
        "measurement_pending": "waiting for a measurement",
        "expired": "expired",
        "unresolvable": "unresolvable",
        "micro_settled": "micro settled",
    }
    say(
        ", ".join(f"{result[key]:,} {label}" for key, label in labels.items() if result[key] or key == "newly_resolved")
        + "."
    )
    if result["resolved_hypotheses"]:
        print_hypotheses(result["resolved_hypotheses"][:_MAX_ROWS])
    rows = [
        *((it["kind"].replace("_", " "), it["text"]) for it in result["triggered_reviews"][:_MAX_ROWS]),
        *(("level", text) for text in result["level_changes"][:_MAX_ROWS]),
    ]
    if vague := result["needs_judgement"][:_MAX_ROWS]:
        rows.append(("needs judgement", f"{', '.join(vague)}: overdue, and too vague to resolve"))
    out.print(pairs(rows))


def _print_learned(result: dict[str, Any]) -> None:
    violations = counted(result["violations_recorded"], "violation")
    say(f"Learned from {counted(result['hypotheses_learned'], 'outcome')}, with {violations}.")
    rows = [
        (it["id"], f"{it['violation_type'] or 'it went its way'}: {', '.join(it['lessons']) or 'no lesson'}")
        for it in result["learned_hypotheses"][:_MAX_ROWS]
    ]
    out.print(pairs(rows))


def _print_cycle(results: dict[str, Any]) -> None:
    for step, show in (("resolve", _print_resolved), ("learn", _print_learned), ("report", print_report)):
        heading(step.capitalize())
        show(results[step])
    heading("Patterns, replay and spark")
    listed = {**results["patterns"], **results["spark"]}
    out.print(pairs((name.replace("_", " "), ", ".join(ids[:_MAX_ROWS]) or "none") for name, ids in listed.items()))
