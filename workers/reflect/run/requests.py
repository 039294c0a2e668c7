"""Candidates that an operator or a scheduled check brings. They pass the gates too, but need not have recurred."""

from datetime import tzinfo
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from hotwash.envelope import KEPT, warnings_about
from hotwash.errors import Refused
from hotwash.fields import Name, Names, Text, any_case
from hotwash.messages import Origin, Routine
from hotwash.redaction import redact_json
from workers.reflect import reasons
from workers.reflect.candidates import MAX_CITED, Candidate, is_critical, sentence
from workers.reflect.problems import label_for
from workers.reflect.proposals import gates
from workers.reflect.proposals.submit import Gatekeeper, Prepared
from workers.reflect.responses import Category, Tier
from workers.reflect.rows import ProposalRow
from workers.reflect.run import runs
from workers.reflect.signals import parse_signal
from workers.store.transactions import Change

Prose = Annotated[Text, Field(max_length=4000)]
_CURES = {
    reasons.COVERED: "`hotwash recall` shows the lesson.",
    reasons.WEAK_CONSEQUENCE: "Say what goes wrong without it, as its consequence.",
    reasons.NOT_ACTIONABLE: "Say exactly what should be done, as its change.",
}


def _parses(signal: str) -> str:
    parse_signal(signal)
    return signal


def _has_known_fields(routine: Routine) -> Routine:
    """Refuse a routine with an unknown field. A misspelt `enabled` would leave the routine running."""
    if warning := next(warnings_about(routine), None):
        raise ValueError(f"has an {warning.replace(f' {KEPT}', '')}")
    return routine


class NewProposal(BaseModel):
    """A proposal as an operator or a scheduled check submits it."""

    model_config = ConfigDict(extra="forbid")

    title: Annotated[Text, Field(max_length=200)]
    problem: Prose | None = None
    """By default, the title."""
    consequence: Prose | None = None
    change: Prose | None = None
    evidence: Annotated[list[Prose], Field(max_length=MAX_CITED)] = []
    success_signal: Annotated[Prose, AfterValidator(_parses)] | None = None
    category: Annotated[Category, any_case(Category)] | None = None
    tier: Tier = 2
    tags: Annotated[Names, Field(max_length=MAX_CITED)] = []
    routine: Annotated[Routine, AfterValidator(_has_known_fields)] | None = None
    origin: Origin = "own-work"
    check_id: Name | None = None
    """The scheduled check that found it. With none, it is the operator's request."""

    def as_candidate(self) -> Candidate:
        """Turn the request into a candidate, with secrets masked and defaults filled in."""
        fields = redact_json(self.model_dump(mode="json", exclude_none=True, exclude={"routine"}))
        problem, change = fields.get("problem", fields["title"]), fields.get("change", "")
        routine = self.routine and Routine.model_validate(redact_json(self.routine.model_dump(exclude_unset=True)))
        return Candidate(
            **fields
            | {
                "label": f"routine:{routine.id}" if routine else f"asked:{label_for(fields['title'])}",
                "gist": "" if routine else problem,
                "problem": sentence(problem),
                "consequence": sentence(fields["consequence"]) if self.consequence else "",
                "change": change and sentence(change),
                "tier": 3 if is_critical(problem, change) else self.tier,
                "category": self.category or ("routine" if routine else "improvement"),
                "evidence_source": "scheduled-check" if self.check_id else "operator-request",
                "judged_by": "operator",
                "routine": routine,
            }
        )


def create(change: Change, agent: str, prepared: Prepared, *, zone: tzinfo) -> ProposalRow:
    """Take a requested candidate through both gates, and return what was raised.

    Raises `Refused`, with the reason, where it does not pass.
    """
    runs.enrol(change, [agent])
    gatekeeper = Gatekeeper(change, agent, zone=zone)
    ruling, row = gatekeeper.triage(prepared), None
    if ruling.triage == "DUPLICATE":
        wait = f"One that was turned down may return {gates.DISMISSAL_LASTS.days} days later."
        raise Refused(f"It repeats {ruling.reason}. See `hotwash proposals show {ruling.reason}`. {wait}")
    if ruling.triage == "CREATE":
        ruling, row = gatekeeper.judge(prepared)
    if row is None:
        cure = _CURES.get(ruling.reason or "", "")
        raise Refused(f"The proposal was not raised, because {reasons.in_words(ruling.reason)}. {cure}".strip())
    return row
