"""All that one run finds, read outside any transaction and before it writes anything."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cache, cached_property, partial

from sqlalchemy import Connection, func, select

from hotwash.messages import Message
from workers.activity.history import History, Session, load_history, replies_since
from workers.activity.recording import CLOSE, GOAL, day_session
from workers.activity.routines import list_routines
from workers.activity.tables import activity
from workers.agents.profiles import installed_skills
from workers.delivery.inbox import load_messages
from workers.judgement.embeddings import Embedder, embedding_model
from workers.reflect.candidates import Candidate
from workers.reflect.detect import health, recurring, routine_checks, skill_use, spending
from workers.reflect.detect.corrections import repeated_corrections
from workers.reflect.detect.self_signals import purpose_signals
from workers.reflect.detect.stubborn_failures import stubborn_failures
from workers.reflect.ledger import ledger
from workers.reflect.ledger.extract import Kind
from workers.reflect.ledger.ledger import ObservedPattern
from workers.reflect.proposals import follow_up, proposals
from workers.reflect.proposals.gates import OFFERED_AGAIN_AFTER
from workers.reflect.proposals.open_questions import Dossier
from workers.reflect.responses import Age, Phase, ProposalStatus
from workers.reflect.rows import StateRow
from workers.reflect.run import runs
from workers.reflect.run.cadence import WEEK, age_of
from workers.reflect.spikes import BASELINE_DAYS, Spike, find_spikes
from workers.reflect.tables import offers
from workers.reflect.work import Work, recent_work
from workers.settings import Settings
from workers.wording import counted

_DIGEST_LABELS = 3
_MAX_NOTICED = 10
_MESSAGES_READ = 2000
_MAX_REPEATED_READS = 3


@dataclass
class Survey:
    """What a run found, before any of it has met the gates or been written."""

    age: Age
    since: datetime | None
    phases: list[Phase] = field(default_factory=list)
    candidates: list[Candidate] = field(default_factory=list)
    deferred: list[ObservedPattern] = field(default_factory=list)
    spikes: list[Spike] = field(default_factory=list)
    checked: list[follow_up.AcceptedProposal] = field(default_factory=list)
    follow_ups: list[follow_up.FollowUpResult] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    is_waiting: bool = False
    has_questions: bool = False
    """The language model is to be asked the open questions."""


class Surveyor:
    """Reads one agent's history, ledger and proposals, and finds what a run should act on."""

    def __init__(self, connection: Connection, state: StateRow, settings: Settings, now: datetime) -> None:
        self._connection, self._state, self._settings, self._now = connection, state, settings, now
        self._owner = {"namespace": state.namespace, "agent": state.agent}
        self._proposals = proposals.load(connection, state.namespace, agent=state.agent)
        self._ever_accepted = follow_up.ever_accepted(self._proposals)
        self._accepted = [it for it in self._ever_accepted if it.status == ProposalStatus.ACCEPTED]
        self._patterns = ledger.load_patterns(connection, **self._owner)
        self._alive = [it for it in self._patterns if it.is_alive(now)]
        # One with a topic is checked against the latest work alone, however long it stays accepted.
        followed = (it for it in self._accepted if not it.candidate.get("topic"))
        earliest = min([now - 2 * ledger.PATTERN_LIVES, *(it.accepted_at - WEEK for it in followed)])
        self._history: History = load_history(connection, **self._owner, since=earliest, now=now, zone=settings.zone)

    def quick(self) -> Survey:
        """Find trouble in open sessions only. What is neither tier 1 nor external is deferred to a full run."""
        live = [it for it in self._not_offered_lately(self._live()) if not it.is_procedure]
        eligible = [it for it in live if it.tier == 1 or it.origin == "external-content"]
        later = {it.label for it in live if it not in eligible}
        deferred = [it for it in self._alive if it.label in later and not _was_deferred(it)]
        return Survey("adult", self._state.since, candidates=eligible, deferred=deferred)

    def full(self) -> Survey:
        """Go through each phase that is due: candidates, follow-ups, cost spikes and notes."""
        state, now = self._state, self._now
        since = state.since or self._connection.scalar(select(func.min(activity.c.at)).filter_by(**self._owner))
        found = Survey(age_of(since=since, now=now), since, spikes=self._spikes())
        found.phases = runs.phases_due(state, now=now, since=since, has_spike=bool(found.spikes))
        if "compute" in found.phases:
            found.candidates = self._candidates()
            found.is_waiting = any(recurring.is_waiting(it, self._history) for it in self._alive)
            found.has_questions = bool(self._settings.llm) and self.dossier().is_worth_asking
            found.notes += runs.flags(self._connection, state)
        if "resolution_check" in found.phases:
            cursor = next((it for it in self._ever_accepted if it.name == state.last_checked), None)
            found.checked = follow_up.next_in_turn(self._accepted, after=cursor)
            results = (
                follow_up.check(it, self._history, self._patterns, self._read, self._measured) for it in found.checked
            )
            found.follow_ups = [it for it in results if it]
        found.notes += self._noticed(found)
        return found

    def dossier(self) -> Dossier:
        """Gather what the language model is shown with the open questions."""
        titles = [it.candidate["title"] for it in self._proposals if it.candidate["origin"] == "own-work"]
        return Dossier(
            self._works, installed_skills(self._connection, self._state.namespace, self._state.agent), titles
        )

    @cached_property
    def _works(self) -> list[Work]:
        return recent_work(self._connection, self._history, own_goals={it.goal for it in self._proposals})

    def _embedder(self) -> Embedder | None:
        return embedding_model(self._settings.embedding_model).get()

    def _measured(self, since: datetime | None = None) -> list[Candidate]:
        """Return what costs, calls and the user's words show in the latest work, or in that since a moment."""
        works = [it for it in self._works if since is None or it.at > since]
        installed = installed_skills(self._connection, self._state.namespace, self._state.agent)
        return [
            *repeated_corrections(works, self._embedder),
            *skill_use.reworked_skills(works),
            *spending.costly_routines(works),
            *spending.costly_kinds(works),
            *skill_use.avoided_skills(works, installed),
            *sorted(spending.repeated_reads(works), key=lambda it: -it.weight)[:_MAX_REPEATED_READS],
        ]

    def _spikes(self) -> list[Spike]:
        history, last_run_at = self._history, self._state.last_run_at
        first = history.day_of(last_run_at or self._now - timedelta(days=BASELINE_DAYS))
        noted = {name for it in self._patterns if it.label == ledger.SPIKE_LABEL for name in it.sessions}
        spikes = find_spikes(history.daily_costs(), first=first, last=history.day_of(self._now))
        return [it for it in spikes if day_session(it.day) not in noted]

    def _live(self) -> list[Candidate]:
        return list(recurring.live_candidates(self._alive, self._history))

    def _candidates(self) -> list[Candidate]:
        history, namespace = self._history, self._state.namespace
        graduated = sorted(recurring.graduates(self._alive, history), key=lambda it: -it.weight)
        configured = list_routines(self._connection, **self._owner)
        replies = replies_since(self._connection, namespace, self._now - routine_checks.WINDOW)
        latest = [
            *history.closed[-routine_checks.SESSIONS_READ :],
            *(it for it in history.sessions if not it.is_closed),
        ]
        reply_hours = [at.astimezone(history.zone).hour for at, _ in replies]
        others = [
            *(it for it in self._live() if it.label not in {graduate.label for graduate in graduated}),
            *routine_checks.unused_routines(history, configured, replies, cache(partial(self._read, latest))),
            *routine_checks.repeated_requests(history, configured),
            *health.failing_skills(history, self._alive),
            *stubborn_failures(self._connection, history, **self._owner, now=self._now),
            *self._measured(),
            *purpose_signals(self._connection, self._embedder, **self._owner, now=self._now),
            *health.operator_value(self._proposals, reply_hours, hour=self._settings.reflect_hour),
        ]
        may_capture = health.why_capture_is_off(self._state.counters, self._proposals) is None
        return [it for it in [*graduated, *self._not_offered_lately(others)] if may_capture or not it.is_procedure]

    def _not_offered_lately(self, found: Sequence[Candidate]) -> list[Candidate]:
        return not_offered_lately(self._connection, self._state, found, now=self._now)

    def _read(self, sessions: Sequence[Session]) -> list[Message]:
        ids = [event.message_id for it in sessions for event in it.events if event.type in (GOAL, CLOSE)]
        return [it.message for it in load_messages(self._connection, ids[-_MESSAGES_READ:])]

    def _noticed(self, found: Survey) -> list[str]:
        """Return notes on minor patterns, so that a young agent's operator sees that it is being watched.

        These go in the log, and send no notice.
        """
        raised = {it.label for it in found.candidates}
        minor = [it for it in self._alive if it.label not in raised and not all(row.is_offered for row in it.rows)]
        if "newborn" in found.phases:
            new_ids = {event.message_id for event in self._history.events if event.id > self._state.reflected_id}
            fresh = [it for it in minor if any(row.message_id in new_ids for row in it.rows)]
            return [f"Noticed: {it.label}" for it in fresh[:_MAX_NOTICED]]
        if "digest" in found.phases and minor:
            top = ", ".join(it.label for it in sorted(minor, key=lambda it: -len(it.said))[:_DIGEST_LABELS])
            observations = counted(sum(len(it.said) for it in minor), "observation")
            return [f"Noticed {observations} not yet worth raising. The most frequent: {top}."]
        return []


def not_offered_lately(
    connection: Connection, state: StateRow, found: Sequence[Candidate], *, now: datetime
) -> list[Candidate]:
    """Leave out the candidates that met the gates within `OFFERED_AGAIN_AFTER`."""
    its_own = select(offers.c.label).filter_by(namespace=state.namespace, agent=state.agent)
    offered = set(connection.scalars(its_own.where(offers.c.at > now - OFFERED_AGAIN_AFTER)))
    return [it for it in found if it.label not in offered]


def _was_deferred(pattern: ObservedPattern) -> bool:
    return any(row.kind == Kind.QUICK_DEFERRAL and row.session == pattern.rows[-1].session for row in pattern.rows)
