"""Put goals in the queue that an agent or an operator states outright: a plan, or a backlog."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

from sqlalchemy import insert

from hotwash.errors import InvalidMessage, NotFound
from hotwash.goals import FILED_PREFIX, GoalToAdd
from workers.goals import aspirations
from workers.goals.dependencies import goal_meant
from workers.goals.filing import NewGoal, Origin, announce, as_row, signal_for
from workers.goals.records import as_title, load_goals
from workers.goals.rows import GoalRow
from workers.goals.tables import QUEUED, goals
from workers.judgement.meaning import Meaning
from workers.judgement.words import normalise
from workers.store.sql import add_to_counter, in_pages
from workers.store.transactions import Change


def add_goals(
    change: Change, wanted: Sequence[GoalToAdd], *, agent: str, aspiration_id: str | None, project: str | None
) -> list[str]:
    """Add goals, all or none, and return the name of each. One that is already there keeps its name, and is left alone.

    No cap applies. Raises where a goal waits for one that does not exist, or goals wait for each other in a circle.
    """
    origin = Origin(agent, agent, project=project)
    if aspiration_id:
        its = aspirations.find_aspiration(change.connection, change.namespace, aspiration_id)
        origin = Origin(its.name, agent, its.category, aspiration_id=its.name, project=its.project or project)
    signals = [_signal(it.key or it.title, origin) for it in wanted]
    known = _by_signal(change, [*signals, *(_signal(name, origin) for it in wanted for name in it.blocked_by)])
    new: dict[str, GoalToAdd] = {}
    for signal, given in zip(signals, wanted, strict=True):
        if signal not in known or not (given.key or known[signal].status in QUEUED):
            first = new.setdefault(signal, given)
            if first != given:
                raise InvalidMessage(f"two different goals are called {given.key or given.title!r}; give each a key")
    last = add_to_counter(change.connection, change.namespace, FILED_PREFIX, len(new))
    names = {signal: goal.name for signal, goal in known.items()}
    names |= {signal: f"{FILED_PREFIX}-{number}" for number, signal in enumerate(new, last - len(new) + 1)}
    by_title = {normalise(it.title): names[signal] for signal, it in zip(signals, wanted, strict=True)}

    def blocker(reference: str, of: GoalToAdd) -> str:
        name = names.get(_signal(reference, origin)) or by_title.get(normalise(reference))
        if not (name := name or goal_meant(change, reference, project=origin.project)):
            raise NotFound(f"{of.title!r} is blocked by {reference!r}, and no goal has that id, key or title.")
        return name

    blockers = {names[signal]: [blocker(name, it) for name in it.blocked_by] for signal, it in new.items()}
    _refuse_circles(blockers, titles={names[signal]: it.title for signal, it in new.items()})
    rows = [
        as_row(change, _as_new(it, signal), origin, judged_by="agent")
        | {"name": names[signal], "blocked_by": list(dict.fromkeys(blockers[names[signal]]))}
        for signal, it in new.items()
    ]
    if rows and aspiration_id:
        aspirations.resume(change, aspiration_id)
        aspirations.drop_needless_plan(change, aspiration_id)
    if rows:
        change.connection.execute(insert(goals), rows)
    for signal, given in new.items():
        if given.handoff_to:  # Whoever added the others knows of them.
            announce(change, names[signal], title=as_title(given.title), agent=given.handoff_to)
    return [names[it] for it in signals]


def _signal(key: str, origin: Origin) -> str:
    return signal_for(key, aspiration_id=origin.aspiration_id, project=origin.project)


def _by_signal(change: Change, signals: Sequence[str]) -> dict[str, GoalRow]:
    """Return the latest goal with each of these signals."""
    pages = (load_goals(change.connection, change.namespace, goals.c.origin_signal.in_(it)) for it in in_pages(signals))
    return {goal.origin_signal: goal for page in pages for goal in page}


def _as_new(given: GoalToAdd, signal: str) -> NewGoal:
    details = given.model_dump(include={"priority", "category", "skill", "handoff_to", "participants", "outcomes"})
    return NewGoal(
        given.title,
        given.description or "",
        signal,
        meaning=Meaning(given.title),
        not_before=given.not_before,
        is_step=True,
        **details,
    )


def _refuse_circles(blockers: dict[str, list[str]], *, titles: dict[str, str]) -> None:
    try:
        TopologicalSorter(blockers).prepare()
    except CycleError as error:
        circle = " waits for ".join(repr(titles[name]) for name in reversed(error.args[1]))
        raise InvalidMessage(f"these goals could never start, as {circle}") from None
