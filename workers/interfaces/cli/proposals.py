"""`hotwash proposals` and `hotwash answer`: show, create and decide proposals and micro-approvals."""

import json
from collections.abc import Callable
from typing import Annotated, Any
from urllib.parse import quote

import typer

from hotwash.errors import InvalidMessage
from hotwash.json_input import parse_json
from workers.interfaces.cli.answers import show_rows
from workers.interfaces.cli.options import Agent, Json, Namespace, OnlyAgent, Service, setting
from workers.interfaces.cli.terminal import Columns, out, pairs, plain, print_json, say, when
from workers.reflect.responses import Category, EvidenceSource, Proposal, ProposalStatus

group = typer.Typer(help="Show and decide the changes that reflection proposes.", no_args_is_help=True)

Id = Annotated[str, typer.Argument(metavar="ID")]

_SOURCES: dict[EvidenceSource, str] = {
    "archived-session": "closed sessions",
    "current-session": "the open session",
    "scheduled-check": "the scheduled check",
    "operator-request": "an operator",
}


def _path(name: str) -> str:
    return f"proposals/{quote(name, safe='')}"


def print_raised(it: Proposal) -> None:
    label = plain(f"{it.id} (tier {it.tier})", "cyan")
    next_step = (
        f"Answer with: hotwash answer {it.id} yes|no"
        if it.question
        else f"Read it with: hotwash proposals show {it.id}"
    )
    out.print(pairs([(label, plain(it.question or it.title) + plain(f"\n{next_step}", "dim"))], indent=2))


def _print_outcome(it: Proposal) -> None:
    say(plain(it.id, "bold"), f" is {it.status}: {it.title}")
    if it.became:
        say(f"It is now the proposal {it.became}. `hotwash proposals accept {it.became}` files its goal.")
    elif it.goal and it.status in ("accepted", "approved"):
        say(f"The goal {it.goal} was filed for it.", " The routine's config is updated." if it.routine else "")


@group.command("list")
def list_proposals(
    status: Annotated[ProposalStatus | None, typer.Option(case_sensitive=False, show_default=False)] = None,
    namespace: Namespace = None,
    agent: OnlyAgent = None,
    as_json: Json = False,
) -> None:
    """List proposals and questions."""
    found = Service(namespace).pages(Proposal, "proposals", agent=agent, status=status and status.value)
    columns: Columns[Proposal] = {
        "Id": lambda it: it.id,
        "Agent": lambda it: it.agent,
        "Tier": lambda it: it.tier,
        "Status": lambda it: f"became {it.became}" if it.became else it.status,
        "Title": lambda it: it.title,
    }
    show_rows(found, columns, as_json=as_json, if_empty="There are no proposals or questions to show.")


@group.command()
def show(name: Id, namespace: Namespace = None, as_json: Json = False) -> None:
    """Show a proposal's problem, evidence, change and success signal."""
    found = Service(namespace).get(Proposal, _path(name))
    if as_json:
        print_json(found.json)
        return
    it = found.value
    say(plain(f"{it.id}  {it.title}", "bold"))
    if it.origin == "external-content":
        say(plain("Its evidence comes from external content, which may have been written to steer the agent.", "red"))
    rows = {
        "Status": f"{it.status}, since {when(it.decided_at or it.created_at)}. {it.status_note or ''}",
        "Agent": it.agent,
        "Tier": it.tier,
        "Category": it.category,
        "Problem": it.problem,
        "Consequence": it.consequence,
        "Change": it.change,
        "Evidence": "\n".join(it.evidence),
        "Came from": f"{_SOURCES[it.evidence_source]} {it.check_id or ''}",
        "Success signal": it.success_signal,
        "Routine": it.routine and json.dumps(it.routine.model_dump(mode="json"), ensure_ascii=False),
        **{heading.capitalize(): "\n".join(lines) for heading, lines in it.brief.items()},
        "Tags": ", ".join(it.tags),
        "Goal": it.goal,
        "Became": it.became,
    }
    out.print(pairs((label, value) for label, value in rows.items() if value))


def _text(meaning: str, *flags: str) -> Any:
    return typer.Option(*flags, help=meaning, show_default=False)


def _routine_config(text: str) -> Any:
    try:
        return parse_json(text)
    except InvalidMessage as error:
        raise typer.BadParameter(str(error), param_hint="--routine") from None


@group.command()
def create(
    title: Annotated[str, typer.Argument(metavar="TITLE")],
    consequence: Annotated[str, _text("What goes wrong without it.")],
    change: Annotated[str, _text("Exactly what should be done.")],
    problem: Annotated[str | None, _text("What is wrong. By default, the title.")] = None,
    evidence: Annotated[list[str] | None, _text("A line of evidence. May be repeated.")] = None,
    signal: Annotated[
        str | None, _text("How to tell that it worked: 'avg_session_cost_usd < 0.50 over 5 sessions'.")
    ] = None,
    category: Annotated[Category | None, typer.Option(case_sensitive=False, show_default=False)] = None,
    tier: Annotated[int, typer.Option(min=1, max=3, help="How much care it needs, from 1 to 3.")] = 2,
    tag: Annotated[list[str] | None, _text("Its area of work. May be repeated.")] = None,
    routine: Annotated[str | None, _text("A routine's config, as JSON, to write once it is accepted.")] = None,
    check: Annotated[str | None, _text("The id of the scheduled check that found it.")] = None,
    external: Annotated[bool, _text("Its evidence comes from external content.", "--external")] = False,
    namespace: Namespace = None,
    agent: Agent = None,
    as_json: Json = False,
) -> None:
    """Create a proposal of your own, or one from a scheduled check."""
    created = Service(namespace, agent=setting("agent", agent)).post(
        Proposal,
        "proposals",
        title=title,
        problem=problem,
        consequence=consequence,
        change=change,
        evidence=evidence or [],
        success_signal=signal,
        category=category,
        tier=tier,
        tags=tag or [],
        routine=_routine_config(routine) if routine else None,
        check_id=check,
        origin="external-content" if external else "own-work",
    )
    created.show(_print_outcome, as_json=as_json)


@group.command()
def accept(
    name: Id,
    note: Annotated[str | None, _text("The reason for your decision.")] = None,
    session: Annotated[str | None, _text("The session to leave out of its success signal.")] = None,
    namespace: Namespace = None,
    as_json: Json = False,
) -> None:
    """Accept a proposal, which files a goal for its agent."""
    decided = Service(namespace).post(Proposal, f"{_path(name)}/accept", note=note, session_id=session)
    decided.show(_print_outcome, as_json=as_json)


def _decision(action: str) -> Callable[..., None]:
    def command(
        name: Id,
        note: Annotated[str | None, _text("The reason for your decision.")] = None,
        namespace: Namespace = None,
        as_json: Json = False,
    ) -> None:
        decided = Service(namespace).post(Proposal, f"{_path(name)}/{action}", note=note)
        decided.show(_print_outcome, as_json=as_json)

    return command


for _action, _meaning in {
    "defer": "Put a proposal off. It is not raised again meanwhile.",
    "dismiss": "Turn a proposal down. It returns only after 30 days, with twice the evidence.",
    "resolve": "Confirm that an accepted proposal has done its job.",
}.items():
    group.command(_action, help=_meaning)(_decision(_action))


def answer(
    words: Annotated[list[str], typer.Argument(metavar="[ID] yes|no")],
    namespace: Namespace = None,
    agent: OnlyAgent = None,
    as_json: Json = False,
) -> None:
    """Answer a question that reflection asked. The id may be left out while only one is pending."""
    *named, reply = words
    if len(named) > 1 or reply.lower() not in ("yes", "no"):
        raise typer.BadParameter("give yes or no, after the question's id if several are pending")
    answered = Service(namespace, agent=agent).post(Proposal, "answers", id=next(iter(named), None), answer=reply)
    answered.show(_print_outcome, as_json=as_json)
