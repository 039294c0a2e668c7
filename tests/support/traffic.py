"""Messages of every type, each of which leaves one mark that can be counted."""

from collections import Counter

from sqlalchemy import select

from workers.activity.tables import activity, replies
from workers.agents.tables import alignment_checks, journal
from workers.beliefs.tables import entries
from workers.delivery.tables import messages, trail
from workers.hypotheses.tables import evidence, hypotheses
from workers.lessons.tables import call_counts, lessons, turns

PROJECT = "github.com/acme/shards"
SHARED_LESSON = "Always check the lock before a deploy."


def _others(name):
    claim = {"claim": f"Shard {name} is healthy", "truth_value": "T", "confidence": 0.9}
    predicted = {
        "claim": f"Shard {name} will pass its load test",
        "confidence": 0.7,
        "resolution_criteria": "Its result",
    }
    return [
        {"type": "aspiration.completed", "aspiration_id": name, "project": PROJECT},
        {"type": "alignment.checked", "agent": f"checked-{name}", "aligned": False},
        {"type": "agent.described", "agent": f"described-{name}", "purpose": f"I look after shard {name}"},
        {"type": "session.closed", "session_id": name, "project": PROJECT},
        {"type": "cost.recorded", "cost_usd": 0.01},
        {"type": "routine.fired", "routine_id": "digest"},
        {"type": "lesson.stated", "text": f"Ask the owner of {name} first."},
        {"type": "operator.replied", "channel": "chat"},
        {"type": "measurement.recorded", "metric": "p95_ms", "value": 120},
        {"type": "beliefs.observed", "feed": name, "claims": [claim]},
        {"type": "hypothesis.formed", "hypothesis_id": name, **predicted},
        {"type": "evidence.observed", "hypothesis_id": name, "source": "ci", "verdict": "YES"},
    ]


def message(number, *, subjects=None):
    """Every other one is a completion, with a lesson of its own and one that all share.

    With `subjects`, only that many shards come up again and again, so the bank stops growing.
    """
    turn, is_other = divmod(number, 2)
    if is_other:
        cycle, place = divmod(turn, len(_others("")))
        return {**_others(f"s{cycle % subjects if subjects else cycle}")[place], "id": f"m-{number}"}
    own = f"Shard {turn % subjects if subjects else turn} needs its cache warmed before traffic."
    findings = {"lessons": [own, SHARED_LESSON]}
    goal = {"goal_id": f"g-{number}", "title": "Deploy a shard", "project": PROJECT, "findings": findings}
    return {**goal, **_experience(turn), "id": f"m-{number}"}


def _experience(turn):
    """Every fourth completion has a failed call and its fix, and every tenth a conversation."""
    given = {"session_id": f"run-{turn // 50}"}
    if turn % 4 == 0:
        failed = {"tool": "bash", "input": "shardctl sync", "output": "Error: the shard cache is stale", "ok": False}
        given["steps"] = [failed, {"tool": "bash", "input": "shardctl sync --fresh", "output": "Synced."}]
    if turn % 10 == 0:
        said = {"user": "Deploy the next shard, please.", "assistant": "It is deployed, and its checks pass."}
        given["conversation"] = [{"role": role, "text": text} for role, text in said.items()]
    return given


def types_of(numbers):
    return Counter(message(number).get("type", "goal.completed") for number in numbers)


def _journal(event):
    return select(journal.c.message_id).where(journal.c.event == event)


_MARKS = {
    "goal.completed": _journal("goal"),
    "aspiration.completed": _journal("aspiration"),
    "session.closed": _journal("session"),
    "agent.described": _journal("self_edit"),
    "alignment.checked": select(alignment_checks.c.message_id),
    "lesson.stated": select(trail.c.message_id).filter_by(step="lessons"),
    "operator.replied": select(replies.c.message_id),
    "beliefs.observed": select(entries.c.message_id),
    "hypothesis.formed": select(hypotheses.c.message_id),
    "evidence.observed": select(evidence.c.message_id),
    **dict.fromkeys(("cost.recorded", "routine.fired", "measurement.recorded"), select(activity.c.message_id)),
}


def marks(connection):
    """How many messages there are of each type and number of marks, and of each field whose mark is not there once."""
    counted = Counter()
    for type_name, marked in _MARKS.items():
        times = Counter(connection.scalars(marked))
        counted.update(
            (type_name, times[it]) for it in connection.scalars(select(messages.c.id).filter_by(type=type_name))
        )
    for field, table in (("steps", call_counts), ("conversation", turns)):
        times = Counter(connection.scalars(select(table.c.message_id)))
        with_it = connection.scalars(select(messages.c.id).where(messages.c.body.contains(f'"{field}":')))
        counted.update((field, times[it]) for it in with_it if times[it] != 1)
    return counted


def supports(connection):
    """The shared lesson's support, and how many of the goals' own lessons have each."""
    by_text = dict(map(tuple, connection.execute(select(lessons.c.text, lessons.c.support))))
    return by_text.pop(SHARED_LESSON, 0), Counter(by_text[it] for it in by_text if it.endswith("before traffic."))
