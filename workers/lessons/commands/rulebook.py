"""One namespace's compiled guardrails. They live in memory and follow the database's revisions, as the index does."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from workers.lessons.commands.compiling import MAX_TEXT_LENGTH, compile_rule
from workers.lessons.commands.matches import Fit, Layers, Rule
from workers.lessons.commands.shapes import family
from workers.lessons.responses import LessonStatus
from workers.lessons.tables import group_of, lessons
from workers.store.sql import streamed


class Guardrail(NamedTuple):
    """One wording of a guardrail, and what it was compiled to."""

    id: int
    leader_id: int
    """The guardrail that it was merged into, or else itself."""
    is_active: bool
    blocking: bool
    is_edited: bool
    only_for: str | None
    """The agent of a `specific` one."""
    project: str | None
    text_hash: int
    rule: Rule

    def applies_to(self, agent: str, project: str | None) -> bool:
        """Whether it counts for this agent in this project. With no project, every project's does."""
        in_project = project is None or self.project in (None, project)
        return self.is_active and self.only_for in (None, agent) and in_project


class Breach(NamedTuple):
    """A guardrail that a call breaks."""

    guardrail: Guardrail
    wording_id: int
    matched: str


class Rulebook:
    """Finds the guardrails that a call breaks. It is not safe for threads."""

    def __init__(self, namespace: str) -> None:
        self.revision = 0
        self._namespace = namespace
        self._guardrails: dict[int, Guardrail] = {}
        self._blocking: set[int] = set()
        self._by_program: dict[str, set[int]] = defaultdict(set)

    def __len__(self) -> int:
        return len(self._guardrails)

    def catch_up(self, connection: Connection, revision: int, *, is_purged: bool = False) -> None:
        """Compile what has changed up to `revision`, which was read first. After a purge all are read again."""
        compiled = self._guardrails
        if is_purged:
            self.revision, self._guardrails, self._blocking, self._by_program = 0, {}, set(), defaultdict(set)
        changed = select(
            *lessons.c["id", "status", "blocking", "applies_to", "agent", "project", "is_templated", "edited_at"],
            group_of.label("leader_id"),
            func.substr(lessons.c.text, 1, MAX_TEXT_LENGTH).label("text"),
        ).where(
            lessons.c.namespace == self._namespace, lessons.c.revision > self.revision, lessons.c.kind == "guardrail"
        )
        for rows in streamed(connection, changed):
            for row in rows:
                # A template, such as a decision's thread, quotes words that are nobody's rule.
                text, known = "" if row.is_templated else row.text, compiled.get(row.id)
                self._keep(
                    Guardrail(
                        id=row.id,
                        leader_id=row.leader_id,
                        is_active=row.status == LessonStatus.ACTIVE,
                        blocking=row.blocking,
                        is_edited=row.edited_at is not None,
                        only_for=row.agent if row.applies_to == "specific" else None,
                        project=row.project,
                        text_hash=hash(text),
                        rule=known.rule if known and known.text_hash == hash(text) else compile_rule(text),
                    )
                )
        self.revision = revision

    def _keep(self, guardrail: Guardrail) -> None:
        self._guardrails[guardrail.id] = guardrail
        (self._blocking.add if guardrail.blocking else self._blocking.discard)(guardrail.id)
        for program in guardrail.rule.programs():
            self._by_program[program].add(guardrail.id)

    def breaches(self, commands: Sequence[Layers], agent: str, project: str | None) -> list[Breach]:
        """Return the guardrails that these commands break, each once, the newest first."""
        found: dict[int, Breach] = {}
        for wording, its_commands in self._candidates(commands):
            leader = self._guardrails.get(wording.leader_id)
            if leader and leader.is_edited and wording.id != leader.id:  # It says what its leader used to.
                continue
            if leader and leader.id not in found and leader.applies_to(agent, project):
                broken = (it for it in wording.rule.matches if Fit.BREAKS in map(it.fit, its_commands))
                if match := next(broken, None):
                    found[leader.id] = Breach(leader, wording.id, match.in_words())
        return [found[it] for it in sorted(found, reverse=True)]

    def _candidates(self, commands: Sequence[Layers]) -> Iterator[tuple[Guardrail, list[Layers]]]:
        """Pair each wording with the commands whose programs it names."""
        named: dict[int, list[Layers]] = defaultdict(list)
        for layers in commands:
            for program in {"", *(family(call.program) for call in layers)}:
                for wording_id in self._by_program.get(program, ()):
                    named[wording_id].append(layers)
        return ((self._guardrails[it], named[it]) for it in sorted(named))

    def blocking(self, agent: str, project: str | None) -> list[Guardrail]:
        """Return the guardrails that block for this agent in this project."""
        return [it for it in map(self._guardrails.__getitem__, self._blocking) if it.applies_to(agent, project)]
