"""Reflection runs in plain sentences, for the terminal."""

from workers.reflect import reasons
from workers.reflect.responses import Run
from workers.wording import counted

# By the first word of a run's outcome.
_OUTCOMES = {
    "asked": "It asked the question {}.",
    "proposed": "It raised the proposal {}.",
    "learned": "It learned the lesson {}.",
    "quarantined": "It learned the lesson {}, which is in quarantine until you release it.",
    "repeated": "It found more support for the lesson {}.",
    "resolved": "It found that {} has worked, and marked it resolved.",
    "nudged": "It needs you to decide whether {} has worked.",
    "cost": "It saw a cost {}.",
}
_MAX_SUPPRESSED_SHOWN = 3


def sentences_about(run: Run) -> list[str]:
    """Say what a run found, what came of it, and what it left out."""
    if run.verdict is None:
        return []
    if run.verdict == "EMPTY":
        return ["Nothing was due, as there is no new activity."]
    outcomes = (it.partition(" ") for it in run.outcomes)
    suppressed = [it for it in run.rulings if "SUPPRESS" in (it.triage, it.judge)]
    lines = [
        *(_OUTCOMES.get(verb, f"{verb} {{}}").format(rest) for verb, _, rest in outcomes),
        *(
            f"It left out '{it.label}', because {reasons.in_words(it.reason)}."
            for it in suppressed[:_MAX_SUPPRESSED_SHOWN]
        ),
    ]
    if more := len(suppressed[_MAX_SUPPRESSED_SHOWN:]):
        lines.append(f"It left out {counted(more, 'more candidate')}, which --json lists.")
    if run.state == "holding":
        lines.append("It is waiting for the language model.")
    if run.state == "done" and not lines:
        lines.append("It found nothing to raise.")
    return [*lines, *run.notes]
