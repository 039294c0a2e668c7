"""Take candidates through both gates, and raise those that pass. This runs under the namespace's lock."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta, tzinfo

from sqlalchemy import select

from workers.activity.tables import activity
from workers.agents.profiles import installed_skills
from workers.goals.records import covering_goal, is_open
from workers.goals.rules import FORGE_TITLE
from workers.judgement.embeddings import Embedder
from workers.judgement.meaning import Meaning
from workers.lessons.bank.deposits import PreparedLesson
from workers.lessons.recall.recaller import Recaller
from workers.reflect import tables
from workers.reflect.candidates import Candidate
from workers.reflect.problems import is_same_problem, stems
from workers.reflect.proposals import gates, micro_approvals, proposals
from workers.reflect.proposals.model_review import ModelReview, reworded
from workers.reflect.responses import ProposalStatus, Ruling
from workers.reflect.rows import ProposalRow
from workers.store.transactions import Change

DECISION_IS_REMEMBERED = timedelta(days=30)
_ARTIFACTS = {"ledger": tables.observations, "activity": activity, "proposals": tables.proposals}
_LESSONS_COMPARED = 3


@dataclass(frozen=True)
class Prepared:
    """A candidate with what is too slow to work out under the lock."""

    candidate: Candidate
    meaning: Meaning
    has_lesson: bool
    deposits: Sequence[PreparedLesson] = ()
    """Its lesson, if it ends in one."""


def prepare(
    candidate: Candidate, namespace: str, agent: str, recaller: Recaller, embedder: Embedder | None
) -> Prepared:
    """Embed a candidate, and look for an active lesson that already covers it."""
    if not candidate.gist:
        return Prepared(candidate, Meaning(""), has_lesson=False)
    meaning = Meaning.of(candidate.gist, embedder)
    # A procedure's lesson is its evidence, and no cover for it.
    is_exempt = candidate.is_graduate or candidate.is_procedure
    nearest = [] if is_exempt else recaller.nearest(namespace, agent, candidate.gist, limit=_LESSONS_COMPARED)
    own = [meaning, *([Meaning.of(candidate.change, embedder)] if nearest and candidate.change else [])]
    has_lesson = any(is_same_problem(it, Meaning.of(text, embedder)) for text in nearest for it in own)
    return Prepared(candidate, meaning, has_lesson)


class Gatekeeper:
    """Looks up what the gates need to know about one agent, and raises the candidates that pass."""

    def __init__(self, change: Change, agent: str, *, zone: tzinfo, run_id: int | None = None) -> None:
        self._change, self._agent, self._zone, self._run_id = change, agent, zone, run_id
        self._earlier = proposals.load(change.connection, change.namespace, agent=agent)

    def _same(self, it: Prepared) -> list[ProposalRow]:
        """Return the earlier proposals and questions that are about the same thing."""
        return [row for row in self._earlier if gates.is_about_the_same(it.candidate, it.meaning, row)]

    def _is_covered(self, it: Prepared, same: Sequence[ProposalRow]) -> bool:
        """Whether memory covers it: an active lesson, or something that the operator lately said yes to."""
        since = self._change.now - DECISION_IS_REMEMBERED
        agreed = (row for row in same if row.goal and row.status in (ProposalStatus.APPROVED, ProposalStatus.ACCEPTED))
        # Work that was measured before a fix stays in view for a while, even once that fix is resolved.
        resolved = (row for row in same if it.candidate.topic and row.goal and row.status == ProposalStatus.RESOLVED)
        is_agreed = any(row.decided_at is not None and row.decided_at >= since for row in (*agreed, *resolved))
        return it.has_lesson or (is_agreed and not gates.skips_recurrence(it.candidate))

    def _has_skill(self, candidate: Candidate) -> bool:
        """Whether all the words of an installed skill's name are in this procedure."""
        words = set(stems(" ".join([candidate.gist, *candidate.brief.get("steps", [])])))
        installed = installed_skills(self._change.connection, self._change.namespace, self._agent)
        names = (set(stems(name.rpartition(":")[2])) for name in installed)
        return any(name and name <= words for name in names)

    def triage(self, it: Prepared) -> Ruling:
        """Put a candidate to the first gate. It writes nothing."""
        same = self._same(it)
        duplicate = gates.duplicate_of(it.candidate, same, self._change.now)
        if it.candidate.is_procedure:
            duplicate = duplicate or covering_goal(self._change, f"{FORGE_TITLE}{it.candidate.gist}")
        has_skill = it.candidate.is_procedure and self._has_skill(it.candidate)
        return gates.triage(
            it.candidate, duplicate=duplicate, is_covered=self._is_covered(it, same), has_skill=has_skill
        )

    def _is_borne_out(self, candidate: Candidate) -> bool:
        """Whether the cited records exist, hold the cited sessions, and were not written by this run."""
        if candidate.artifact is None or not candidate.records or candidate.is_refuted:
            return False
        table = _ARTIFACTS[candidate.artifact]
        rows = self._change.connection.execute(select(table).where(table.c.id.in_(candidate.records))).mappings().all()
        is_self_made = any(self._run_id and row.get("written_by") == self._run_id for row in rows)
        is_whole = len(rows) == len(set(candidate.records))
        return is_whole and not is_self_made and set(candidate.sessions) <= {row.get("session") for row in rows}

    def _what_became_of(self, tried: ProposalRow) -> str:
        if tried.goal and is_open(self._change, tried.goal):
            return f"{tried.name} was accepted for it, but its goal {tried.goal} is still open."
        return f"It is back in spite of {tried.name}."

    def judge(self, it: Prepared, review: ModelReview | None = None) -> tuple[Ruling, ProposalRow | None]:
        """Put a candidate to the second gate, and raise it as a proposal or a question if it passes.

        Returns the ruling, and the new row if there is one. A lesson has none, and is the caller's to bank.
        """
        candidate = reworded(it.candidate, review) if review else it.candidate
        same = self._same(it)
        ruling, tier = gates.judge(
            candidate,
            is_borne_out=self._is_borne_out(candidate),
            is_covered=self._is_covered(it, same),
            tier=review.tier if review else None,
            objection=review.objection if review else None,
        )
        if ruling.judge == "SUPPRESS" or candidate.lesson:
            return ruling, None
        tried = [row for row in same if row.status in (ProposalStatus.ACCEPTED, ProposalStatus.RESOLVED)]
        problem = f"{candidate.problem} {self._what_became_of(tried[-1])}" if tried else candidate.problem
        candidate = candidate.model_copy(update={"tier": tier, "problem": problem})
        # An operator need not be asked what they asked for.
        if tier == 3 or candidate.evidence_source == "operator-request":
            row = proposals.propose(self._change, self._agent, candidate, it.meaning)
        else:
            row = micro_approvals.ask(self._change, self._agent, candidate, it.meaning, zone=self._zone)
        self._earlier.append(row)
        return ruling, row
