"""The full cycle's spark: turn triggered reviews into goals."""

from sqlalchemy import select, update

from hotwash.goals import Priority
from workers.goals.filing import NewGoal, Origin, file_goal
from workers.hypotheses.resolve import triggers
from workers.hypotheses.tables import triggered_reviews
from workers.judgement.judge import Judge
from workers.judgement.meaning import slug
from workers.settings import Settings
from workers.store.transactions import Change

# The most pressing first, as a cycle files only a few. One goal serves a whole category.
_GOALS: dict[str, tuple[Priority, str, str]] = {
    triggers.PRIORITISE_LEARNING: (
        "HIGH",
        "investigate:missed-streak",
        "Find what a run of missed predictions in '{}' has in common",
    ),
    triggers.VIOLATION_ANALYSIS: (
        "MEDIUM",
        "investigate:violation",
        "Work out why a confident prediction in '{}' was wrong",
    ),
    triggers.STILL_TRACKABLE: (
        "LOW",
        "maintain:stale-predictions",
        "Check that old predictions in '{}' can still be resolved",
    ),
    triggers.EXPLORE: ("LOW", "idea:explore-beyond", "Make a prediction outside '{}'"),
}


def file_follow_ups(change: Change, settings: Settings, *, discovered_by: str) -> list[str]:
    """File goals for the new triggered reviews, the most pressing first and up to the caps. Return their ids."""
    is_new = (triggered_reviews.c.namespace == change.namespace) & ~triggered_reviews.c.has_sparked
    latest_first = select(triggered_reviews).where(is_new).order_by(triggered_reviews.c.id.desc())
    raised = change.connection.execute(latest_first.where(triggered_reviews.c.kind.in_(_GOALS))).all()
    change.connection.execute(update(triggered_reviews).where(is_new).values(has_sparked=True))
    filed, seen = [], set()
    for trigger in sorted(raised, key=lambda it: list(_GOALS).index(it.kind)):
        priority, prefix, title = _GOALS[trigger.kind]
        signal = f"{prefix}-{slug(f'{trigger.agent} {trigger.category}')}"
        if signal in seen:
            continue
        seen.add(signal)
        description = f"{trigger.text} `hotwash hypotheses list` has the records."
        new = NewGoal(title.format(trigger.category), description, signal, priority, handoff_to=trigger.agent)
        origin = Origin(discovered_by, trigger.agent, trigger.category)
        filing = file_goal(change, new, origin, judged_by=Judge.LOCAL, per_day=settings.goals_per_day)
        if filing.name is None:  # A cap is reached.
            break
        filed += [] if filing.refusal else [filing.name]
    return filed
