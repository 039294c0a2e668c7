"""An agent's activity, added up into sessions and days."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo
from functools import cached_property
from statistics import fmean

from sqlalchemy import Connection, select

from workers.activity.recording import CLOSE, COST, DAY_PREFIX, FIRE, GOAL, MEASUREMENT, day_session
from workers.activity.rows import ActivityRow
from workers.activity.tables import activity, replies
from workers.store.rows import all_of, select_for

IDLE_SESSION_CLOSES_AFTER = timedelta(hours=24)


@dataclass(frozen=True)
class Session:
    """The activity of one named session, or of one day where messages named none."""

    name: str
    events: Sequence[ActivityRow]
    """The oldest first."""
    is_closed: bool

    @property
    def started_at(self) -> datetime:
        return self.events[0].at

    @property
    def ended_at(self) -> datetime:
        return self.events[-1].at

    @property
    def tags(self) -> set[str]:
        return {tag.lower() for event in self.events for tag in event.tags or ()}

    def _costs(self, kind: str) -> list[tuple[datetime, float]]:
        """Return the time and amount of each event of this type that has an amount."""
        return [(event.at, event.amount) for event in self.events if event.type == kind and event.amount is not None]

    @property
    def charges(self) -> list[tuple[datetime, float]]:
        """What it spent and when: its recorded costs, or else those of its goals.

        Itemised costs keep their own times. What a stated total adds to them falls at the close.
        """
        items = self._costs(COST) or self._costs(GOAL)
        rest = [(at, total - sum(cost for _, cost in items)) for at, total in self._costs(CLOSE)[-1:]]
        return items + rest

    @property
    def cost(self) -> float | None:
        """Its total in dollars, or None where it reported no cost."""
        return round(sum(cost for _, cost in charges), 9) if (charges := self.charges) else None

    def mean_of(self, metric: str) -> float | None:
        """Return the mean of its measurements of a metric, or None where it has none."""
        values = [
            it.amount for it in self.events if it.type == MEASUREMENT and it.name == metric and it.amount is not None
        ]
        return fmean(values) if values else None


@dataclass(frozen=True)
class History:
    """One agent's recent activity, the oldest first, as seen at `now`."""

    events: Sequence[ActivityRow]
    now: datetime
    zone: tzinfo

    def day_of(self, moment: datetime) -> date:
        """Return the local date of a moment."""
        return moment.astimezone(self.zone).date()

    def since(self, span: timedelta, kind: str) -> list[ActivityRow]:
        """Return the events of one type within the last `span`."""
        return [event for event in self.events if event.type == kind and self.now - span <= event.at <= self.now]

    @cached_property
    def _groups(self) -> list[Session]:
        """All events by session, with the days that `sessions` leaves out."""
        grouped = defaultdict(list)
        for event in self.events:
            grouped[event.session].append(event)
        found = (Session(name, events, self._is_closed(name, events)) for name, events in grouped.items())
        return sorted(found, key=lambda session: session.ended_at)

    def _is_closed(self, name: str, events: Sequence[ActivityRow]) -> bool:
        if name.startswith(DAY_PREFIX):
            return name < day_session(self.day_of(self.now))
        return any(event.type == CLOSE for event in events) or self.now - events[-1].at >= IDLE_SESSION_CLOSES_AFTER

    @cached_property
    def sessions(self) -> list[Session]:
        """The sessions, in the order in which they ended.

        A day counts as one if it has a goal. With no named sessions, a cost or a measurement is enough.
        """
        names_some = any(not it.name.startswith(DAY_PREFIX) for it in self._groups)
        counted = {GOAL} if names_some else {GOAL, COST, MEASUREMENT}
        return [
            it
            for it in self._groups
            if not it.name.startswith(DAY_PREFIX) or any(event.type in counted for event in it.events)
        ]

    @property
    def closed(self) -> list[Session]:
        return [it for it in self.sessions if it.is_closed]

    @cached_property
    def open_names(self) -> set[str]:
        """The names of the sessions that are still open, always with today's."""
        return {it.name for it in self._groups if not it.is_closed} | {day_session(self.day_of(self.now))}

    def named(self, names: Iterable[str]) -> list[Session]:
        """Return the sessions with these names, even the days that `sessions` leaves out."""
        wanted = set(names)
        return [it for it in self._groups if it.name in wanted]

    def daily_costs(self) -> dict[date, float]:
        """Return the cost of each local day that had any."""
        costs: dict[date, float] = defaultdict(float)
        for at, cost in (charge for session in self._groups for charge in session.charges):
            costs[self.day_of(at)] += cost
        return {day: round(cost, 9) for day, cost in costs.items() if cost > 0}

    def fires(self, span: timedelta) -> dict[str, list[ActivityRow]]:
        """Return each routine's fires within the last `span`, by its id."""
        by_routine = defaultdict(list)
        for event in self.since(span, FIRE):
            if event.name is not None:
                by_routine[event.name].append(event)
        return by_routine


def load_history(
    connection: Connection, namespace: str, agent: str, *, since: datetime, now: datetime, zone: tzinfo
) -> History:
    """Read an agent's activity from `since` on."""
    its_own = select_for(ActivityRow, activity).where(
        activity.c.namespace == namespace, activity.c.agent == agent, activity.c.at >= since
    )
    return History(all_of(ActivityRow, connection.execute(its_own.order_by(activity.c.at, activity.c.id))), now, zone)


def replies_since(connection: Connection, namespace: str, since: datetime) -> list[tuple[datetime, str]]:
    """Return the time and channel of each of the operator's replies, the oldest first.

    They are to any agent, as a channel is shared.
    """
    recent = select(replies.c.at, replies.c.channel).where(replies.c.namespace == namespace, replies.c.at >= since)
    return [(at, channel) for at, channel in connection.execute(recent.order_by(replies.c.at))]
