"""Failures that go on although their fix is known. Only mending the cause ends them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, select

from workers.activity.history import History
from workers.activity.tables import activity
from workers.judgement.sentences import one_line
from workers.lessons.responses import LessonStatus
from workers.lessons.tables import failed_calls, lessons
from workers.reflect import candidates
from workers.reflect.candidates import MAX_CITED, MAX_TITLE_LENGTH, Candidate
from workers.store.rows import each
from workers.wording import counted

WINDOW = timedelta(days=30)
MIN_SESSIONS = 3
_FAILURES_READ, _MAX_RAISED, _MAX_QUOTE_LENGTH = 5000, 3, 300


class _Failure(NamedTuple):
    """A call that failed while a fix for its error was active."""

    activity_id: int
    session: str
    at: datetime
    project: str | None
    signature_key: str
    action: str
    fix_name: str
    fix_text: str


def stubborn_failures(
    connection: Connection, history: History, *, namespace: str, agent: str, now: datetime
) -> Iterator[Candidate]:
    """Yield a candidate for the errors that came back most often after their fix was known, in three sessions."""
    latest = (
        select(
            activity.c.id.label("activity_id"),
            activity.c.session,
            lessons.c.name.label("fix_name"),
            lessons.c.text.label("fix_text"),
        )
        .add_columns(*failed_calls.c["at", "project", "signature_key", "action"])
        .join_from(failed_calls, activity, activity.c.message_id == failed_calls.c.message_id)
        .join(lessons, lessons.c.id == failed_calls.c.fix_id)
        .where(failed_calls.c.namespace == namespace, failed_calls.c.at > now - WINDOW, activity.c.agent == agent)
        .where(lessons.c.status == LessonStatus.ACTIVE)
        .order_by(failed_calls.c.at.desc())
        .limit(_FAILURES_READ)
    )
    by_error = defaultdict(list)
    for it in each(_Failure, connection.execute(latest)):
        if it.session not in history.open_names:
            by_error[it.project, it.signature_key].append(it)
    recurring = [it for it in by_error.values() if len({failure.session for failure in it}) >= MIN_SESSIONS]
    for failures in sorted(recurring, key=len, reverse=True)[:_MAX_RAISED]:
        yield _candidate(failures, history)


def _candidate(failures: Sequence[_Failure], history: History) -> Candidate:
    """Word the candidate to mend one error's cause. The latest failure comes first."""
    last, cited = failures[0], failures[:MAX_CITED]
    sessions = {it.session for it in failures}
    place = f" in {last.project}" if last.project else ""
    return Candidate(
        label=f"fix:{last.fix_name}",
        gist="",
        title=one_line(f"Mend what makes `{last.action}` fail{place}", MAX_TITLE_LENGTH),
        tier=2,
        category="improvement",
        problem=f"`{last.action}` has failed with the same error in {counted(len(sessions), 'session')}{place}, "
        f"although {last.fix_name} holds the fix.",
        consequence=f"{counted(len(failures), 'call')} failed, and each had to be made again.",
        change=f"Change the project's setup or its instructions, so that the first call works without {last.fix_name}.",
        evidence=[f"{last.fix_name}: {one_line(last.fix_text, _MAX_QUOTE_LENGTH)}"],
        sessions=list(dict.fromkeys(it.session for it in cited)),
        tags=candidates.tags_of(history.named(list(sessions))),
        artifact="activity",
        records=list(dict.fromkeys(it.activity_id for it in cited)),
        weight=len(sessions),
        archived=len(sessions),
        is_graduate=True,  # A lesson does cover it, and has not been enough.
        cadence_days=(history.day_of(last.at) - history.day_of(failures[-1].at)).days,
    )
