"""A run's progress line and counters."""

from collections import Counter
from datetime import datetime

from workers.reflect.candidates import PROCEDURE_PREFIX
from workers.reflect.responses import QUICK_TRIGGERS, Age, RunDetails, Trigger

MAX_SUPPRESSED_NAMED = 3


def progress_line(details: RunDetails, *, local_time: datetime, age: Age, trigger: Trigger, held: int = 0) -> str:
    """Sum a run up in one line: its candidates, verdicts and outcomes."""
    mode = {"quick": "quick", "post-routine": "quick, post-routine"}[trigger] if trigger in QUICK_TRIGGERS else age
    verdicts = Counter(it.judge for it in details.rulings)
    suppressed = [f"{it.label}: {it.reason}" for it in details.rulings if "SUPPRESS" in (it.triage, it.judge)]
    line = (
        f"[{local_time:%H:%M}] reflect ({mode}) — {len(details.rulings) + held} candidates; "
        f"verdicts: accept={verdicts['ACCEPT']} downgrade={verdicts['DOWNGRADE']} suppress={len(suppressed)}; "
        f"outcomes: {', '.join(details.outcomes) or 'none'}"
    )
    if suppressed:
        named, more = suppressed[:MAX_SUPPRESSED_NAMED], len(suppressed) - MAX_SUPPRESSED_NAMED
        if more > 0:
            named.append(f"+{more} more")
        line += f"; suppressed: [{', '.join(named)}]"
    return f"{line}; held for the language model: {held}" if held else line


def counts_of(details: RunDetails) -> Counter[str]:
    """Return what a run adds to its agent's counters."""
    counts = Counter({"runs_with_candidates": int(bool(details.rulings))})
    for it in details.rulings:
        counts[f"triage_{it.triage.lower()}"] += 1
        if it.judge:
            counts[f"judge_{it.judge.lower()}"] += 1
        if it.judge == "SUPPRESS":
            counts[f"judge_suppress:{it.reason}"] += 1
        if it.label.startswith(PROCEDURE_PREFIX):
            counts["procedures_offered"] += 1
            counts["procedures_survived"] += it.triage == "CREATE"
    for verb, name in (("proposed", "proposals_created"), ("asked", "questions_asked")):
        counts[name] = sum(it.startswith(f"{verb} ") for it in details.outcomes)
    return +counts
