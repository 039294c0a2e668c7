"""`hotwash claims`: get, save and renew research claims."""

from collections.abc import Callable
from typing import Annotated, TypeVar

import typer

from hotwash.claims import ResearchClaims, SavedClaim
from hotwash.errors import ClaimError, claim_error_as_json
from workers.interfaces.cli.answers import Answer
from workers.interfaces.cli.options import Agent, Json, Namespace, Service, setting
from workers.interfaces.cli.terminal import out, pairs, plain, print_json, say
from workers.wording import counted

group = typer.Typer(help="Keep what research has found out about a subject, such as a company.", no_args_is_help=True)

Subject = Annotated[str, typer.Argument(help="What it is about, such as a company. Case and punctuation don't matter.")]
ClaimId = Annotated[str, typer.Argument(metavar="ID")]
LevelOption = Annotated[
    str | None,
    typer.Option("--confidence", "--level", metavar="LEVEL", help="untested, validated, confirmed or invalidated."),
]
T = TypeVar("T")
_STYLES = {"confirmed": "green", "validated": "cyan", "untested": "dim", "invalidated": "red"}


def _show_or_refuse(call: Callable[[], Answer[T]], print_text: Callable[[T], None], *, as_json: bool) -> None:
    try:
        call().show(print_text, as_json=as_json)
    except ClaimError as error:
        if as_json:
            print_json(claim_error_as_json(error))
        raise


def _print_claims(found: ResearchClaims) -> None:
    say(plain(found.company, "bold"), f": {counted(found.count, 'claim')}")
    for it in found.hypotheses:
        term = f"{'expired' if it.expired else 'until'} {it.expires_at.date()}" if it.expires_at else "no expiry"
        level = plain(f"[{it.confidence.upper()}] ", _STYLES[it.confidence])
        say(level, it.claim, plain(f"  ({it.id}; {it.topic}; {term})", "dim"))
        out.print(pairs((("evidence", text) for text in it.evidence or ["none yet"]), indent=2))
    if found.hidden:
        say(f"This leaves out {counted(found.hidden, 'expired claim')}. Add --include-expired to see all.")


def _print_saved(saved: SavedClaim) -> None:
    term = f"It expires on {saved.expires_at.date()}." if saved.expires_at else "It does not expire."
    say(f"{saved.action.capitalize()} {saved.hypothesis_id}, whose level is {saved.confidence}. {term}")


@group.command()
def get(
    subject: Subject,
    claim_id: Annotated[str | None, typer.Argument(metavar="[ID]")] = None,
    confidence: LevelOption = None,
    topic: Annotated[str | None, typer.Option(help="Show only those whose topic holds this text.")] = None,
    include_expired: Annotated[bool, typer.Option("--include-expired", help="Also show expired claims.")] = False,
    namespace: Namespace = None,
    as_json: Json = False,
) -> None:
    """Show what is known about a subject."""
    query = {
        "subject": subject,
        "id": claim_id,
        "confidence": confidence,
        "topic": topic,
        "include_expired": include_expired,
    }
    _show_or_refuse(lambda: Service(namespace).get(ResearchClaims, "claims", **query), _print_claims, as_json=as_json)


@group.command()
def save(
    subject: Subject,
    claim_id: ClaimId,
    claim: Annotated[str | None, typer.Option(help="What is claimed. A new claim needs this.")] = None,
    confidence: LevelOption = None,
    evidence: Annotated[str | None, typer.Option(help="What was found. A change of level needs this.")] = None,
    topic: Annotated[str | None, typer.Option(help="Its topic, which decides when it expires.")] = None,
    at: Annotated[str | None, typer.Option(metavar="TIME", help="When it was found. Expiry counts from it.")] = None,
    namespace: Namespace = None,
    agent: Agent = None,
    as_json: Json = False,
) -> None:
    """Create a claim, or add evidence to one."""
    fields = {"claim": claim, "confidence": confidence, "evidence": evidence, "topic": topic, "at": at}
    service = Service(namespace, agent=setting("agent", agent))
    _show_or_refuse(
        lambda: service.post(SavedClaim, "claims", subject=subject, id=claim_id, **fields),
        _print_saved,
        as_json=as_json,
    )


@group.command()
def extend(
    subject: Subject,
    claim_id: ClaimId,
    days: Annotated[int | None, typer.Option(help="The days from now. By default, its topic decides.")] = None,
    namespace: Namespace = None,
    as_json: Json = False,
) -> None:
    """Renew a claim with no new evidence."""
    _show_or_refuse(
        lambda: Service(namespace).post(SavedClaim, "claims/extend", subject=subject, id=claim_id, days=days),
        _print_saved,
        as_json=as_json,
    )
