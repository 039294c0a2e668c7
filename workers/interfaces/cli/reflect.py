"""`hotwash reflect`: run a reflection now, and show what earlier runs found."""

from functools import partial
from typing import Annotated

import typer

from hotwash.config import read_config
from hotwash.errors import HotwashError
from workers.interfaces.cli.answers import Answer, list_answer, show_rows
from workers.interfaces.cli.options import Json, Namespace, OnlyAgent, Service, has_subcommand
from workers.interfaces.cli.proposals import print_raised
from workers.interfaces.cli.reflect_views import sentences_about
from workers.interfaces.cli.terminal import Columns, heading, out, pairs, plain, print_json, say, warn, when
from workers.interfaces.cli.waiting import Patience
from workers.reflect.responses import LedgerPattern, Proposal, ReflectionCounters, Run

group = typer.Typer(invoke_without_command=True)


def run_reflections(service: Service, *, quick: bool = False, timeout: float | None = None) -> Answer[list[Run]]:
    """Queue reflections, and wait for each run to end or to be held up by the language model."""
    patience, finished = Patience(timeout), []
    for queued in service.post(list[Run], "reflections", quick=quick).json:
        run = Answer(Run, queued)
        while run.value.state != "done" and not run.value.error:
            patience.pause()
            run = patience.ask(partial(service.get, Run, f"reflections/{run.value.id}"))
        finished.append(run.json)
    return list_answer(Run, finished)


def print_run(service: Service, run: Run) -> None:
    say("Reflected on " if run.state == "done" else "Began to reflect on ", plain(run.agent, "bold"), ".")
    for line in sentences_about(run):
        say(f"  {line}")
    for verb, _, name in (it.partition(" ") for it in run.outcomes):
        if verb in ("asked", "proposed"):
            print_raised(service.get(Proposal, f"proposals/{name}").value)
    if run.error and run.state != "failed":  # A failure is the command's own error.
        warn(f"The run has not finished. {run.error}")


@group.callback()
def reflect(
    context: typer.Context,
    quick: Annotated[bool, typer.Option("--quick", help="Look only at the session that is open.")] = False,
    timeout: Annotated[float | None, typer.Option(min=0, help="Stop waiting after this many seconds.")] = None,
    namespace: Namespace = None,
    agent: Annotated[str | None, typer.Option(help="Reflect on this agent alone.", show_default=False)] = None,
    as_json: Json = False,
) -> None:
    """Look for recurring trouble now, as the daily run does."""
    if has_subcommand(context):
        return
    agent = agent or read_config().get("agent")
    service = Service(namespace, agent=agent)
    answer = run_reflections(service, quick=quick, timeout=timeout)
    finished = answer.value
    if as_json:
        print_json({"verdict": "RUN" if any(it.verdict == "RUN" for it in finished) else "EMPTY", "runs": answer.json})
    elif not finished:
        say(f"There is nothing to reflect on, as {f'{agent} has not' if agent else 'no agent has'} published here.")
    else:
        for run in finished:
            if run.verdict:
                print_run(service, run)
    if failed := next((it for it in finished if it.state == "failed"), None):
        raise HotwashError(f"The run for {failed.agent} failed: {failed.error}. `hotwash dead retry` resumes it.")


@group.command()
def log(
    limit: Annotated[int, typer.Option(min=1, max=1000, help="Show this many runs.")] = 20,
    namespace: Namespace = None,
    agent: OnlyAgent = None,
    as_json: Json = False,
) -> None:
    """Show what the latest runs found."""
    columns: Columns[Run] = {
        "Day": lambda it: it.at.date(),
        "Agent": lambda it: it.agent,
        "Verdict": lambda it: it.verdict or it.state,
        "Result": lambda it: "\n".join(filter(None, [*sentences_about(it), it.error])),
    }
    found = Service(namespace).get(list[Run], "reflections", agent=agent, limit=limit)
    show_rows(list_answer(Run, reversed(found.json)), columns, as_json=as_json, if_empty="No reflection has run yet.")


@group.command()
def ledger(namespace: Namespace = None, agent: OnlyAgent = None, as_json: Json = False) -> None:
    """Show the problems and procedures that agents have reported in the last 30 days."""
    columns: Columns[LedgerPattern] = {
        "Agent": lambda it: it.agent,
        "Kind": lambda it: ", ".join(it.kinds),
        "Seen": lambda it: it.observations,
        "Sessions": lambda it: len(it.sessions),
        "Last": lambda it: it.last_seen_at.date(),
        "Pattern": lambda it: it.text + (" (external)" if it.origin == "external-content" else ""),
    }
    found = Service(namespace).all(LedgerPattern, "reflections/ledger", agent=agent)
    show_rows(found, columns, as_json=as_json, if_empty="The ledger is empty. Each run of `hotwash reflect` fills it.")


@group.command()
def counters(namespace: Namespace = None, agent: OnlyAgent = None, as_json: Json = False) -> None:
    """Show each agent's age, its counts of runs and verdicts, and any gate that seems too strict."""
    answer = Service(namespace).all(ReflectionCounters, "reflections/counters", agent=agent)
    if as_json:
        print_json(answer.json)
        return
    found = answer.value
    if not found:
        say("No reflection has run yet.")
    for it in found:
        heading(f"{it.agent} ({it.age or 'no run yet'})")
        last = when(it.last_run_at) if it.last_run_at else "never"
        out.print(
            pairs([("last run", last), *((name.replace("_", " "), number) for name, number in it.counters.items())])
        )
        for flag in it.flags:
            say(plain(flag, "yellow"))
