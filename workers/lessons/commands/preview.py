"""Show an operator what a guardrail matches, and which recent commands it would have hit."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from types import SimpleNamespace

from sqlalchemy import Connection, select

from hotwash.experience import project_of, steps_of
from workers.delivery.tables import messages
from workers.judgement.sentences import shorten
from workers.lessons.commands.compiling import compile_rule
from workers.lessons.commands.matches import Fit, Rule, commands_in
from workers.lessons.responses import CommandMatches, RecentCommand
from workers.lessons.rows import LessonRow

MAX_HITS = 10
_MESSAGES_READ, _COMMANDS_READ, _CHARACTERS_READ, _MAX_SHOWN_LENGTH = 500, 2000, 5_000_000, 300
_CHARACTERS_PARSED = 100_000


def exact_rule(lesson: LessonRow, merged: Sequence[LessonRow]) -> Rule:
    """Compile what a guardrail and its other wordings match exactly. Any other lesson matches nothing."""
    wordings = (it.text for it in (lesson, *merged) if it.kind == "guardrail" and not it.is_templated)
    return Rule(tuple(dict.fromkeys(it for text in wordings for it in compile_rule(text).matches if it.is_exact)))


def preview(connection: Connection, lesson: LessonRow, merged: Sequence[LessonRow]) -> CommandMatches | None:
    """Return what a guardrail and its other wordings match exactly, or None if that is nothing."""
    rule = exact_rule(lesson, merged)
    if not rule.matches:
        return None
    hits, checked, room = [], 0, _CHARACTERS_PARSED
    for recent in islice(_recent_commands(connection, lesson), _COMMANDS_READ):
        if rule.may_be_named_in(recent.command):
            if (room := room - len(recent.command)) < 0:
                break
            if rule.fit(commands_in(recent.command)) is Fit.BREAKS:
                hits.append(recent.model_copy(update={"command": shorten(recent.command, _MAX_SHOWN_LENGTH)}))
        checked += 1
    distinct: dict[str, RecentCommand] = {}
    for it in hits:
        distinct.setdefault(it.command, it)
    shown = list(distinct.values())[:MAX_HITS]
    return CommandMatches(matches=rule.in_words(), checked=checked, hit=len(hits), recent=shown)


def _recent_commands(connection: Connection, lesson: LessonRow) -> Iterator[RecentCommand]:
    """Yield the commands of the goals that a lesson is for, the latest first."""
    latest = select(messages.c.id).filter_by(namespace=lesson.namespace, type="goal.completed")
    if lesson.applies_to == "specific":
        latest = latest.filter_by(agent=lesson.agent)
    latest = latest.order_by(messages.c.id.desc()).limit(_MESSAGES_READ)
    with_steps = select(messages.c.id).where(messages.c.id.in_(latest), messages.c.body.contains('"steps"'))
    room = _CHARACTERS_READ
    for message_id in sorted(connection.scalars(with_steps), reverse=True):
        for row in connection.execute(select(*messages.c["subject", "at", "body"]).filter_by(id=message_id)).all():
            if (room := room - len(row.body)) < 0:
                return
            body = json.loads(row.body)
            goal = SimpleNamespace(project=body.get("project"), steps=body.get("steps"))
            if lesson.project is None or project_of(goal) in (None, lesson.project):
                commands = (it.command for it in reversed(steps_of(goal)) if it.command)
                yield from (RecentCommand(command=it, goal_id=row.subject, at=row.at) for it in commands)
