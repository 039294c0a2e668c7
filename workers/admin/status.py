"""How far the service has got with a namespace's messages."""

from collections.abc import Mapping, Sequence
from typing import Any

from redis import RedisError
from sqlalchemy import Connection, func, select

from workers.admin.responses import DeferredWork, Fate, MessageCounts, ModelState, ModelUsage, ModelWait, Status
from workers.admin.unfinished import unfinished_write
from workers.admin.unread import UnreadCount, count_unread
from workers.delivery.backend import Backend
from workers.delivery.inbox import DUPLICATES
from workers.delivery.kinds import CONSULT_MODEL
from workers.delivery.redis_fitness import redis_problem
from workers.delivery.tables import IN_FLIGHT, JobState, MessageState, dead_letters, jobs, messages
from workers.judgement.budget import today, usage_on
from workers.judgement.embeddings import embedding_model
from workers.judgement.entailment import entailment_model
from workers.judgement.llm.waits import model_waits
from workers.judgement.local_model import LocalModel
from workers.lessons.dedupe.rulings import count_unsettled
from workers.lessons.passages import count_lacking, has_vectors_of_another
from workers.lessons.queries import count_by_status
from workers.store.sql import DatabaseClock, read_counter


def status(backend: Backend, namespace: str) -> Status:
    """Return a namespace's counts of messages, jobs and lessons, and the state of the models."""
    # Work moves from the stream to SQL, and from jobs to finished messages. Reading in that order misses none.
    problem_with_redis = redis_problem(backend.redis)
    unread = None if problem_with_redis else _unread(backend, namespace)
    settings = backend.settings
    embeddings, entailment = embedding_model(settings.embedding_model), entailment_model(settings.entailment_model)
    embedder = embeddings.get(may_download=False)
    with backend.store.read() as connection:
        due, running, deferred = _open_jobs(connection, namespace)
        counts = _message_counts(connection, namespace)
        counts.pending += unread.own if unread else 0
        long_write = unfinished_write(connection, namespace)
        usage = usage_on(connection, namespace, today())
        waits = model_waits(connection, namespace)
        lessons = count_by_status(connection, namespace)
        to_embed = count_lacking(connection, namespace, embedder.fingerprint) if embedder else 0
        to_compare = count_unsettled(connection, namespace) if embedder else 0
        is_again = bool(embedder and to_embed and has_vectors_of_another(connection, namespace, embedder.fingerprint))
    return Status(
        namespace=namespace,
        idle=unread is not None and unread.own == due == running == 0 and not long_write,
        unfinished=long_write,
        messages=counts,
        unread=unread.in_all if unread else None,
        own_unread=unread.own if unread else None,
        redis_problem=problem_with_redis,
        jobs_due=due,
        jobs_running=running,
        deferred=deferred,
        lessons=lessons,
        embeddings=_model_state(
            embeddings,
            ready=embedder is not None,
            without="working on words alone",
            detail=_progress(to_embed, is_again),
        ),
        to_embed=to_embed,
        to_compare=to_compare,
        # Only one worker loads this one.
        entailment=_model_state(
            entailment, ready=not entailment.is_off and entailment.is_on_disk(), without="not merging by it"
        ),
        llm=ModelUsage(
            **usage._asdict(),
            unusable_replies=usage.unusable,
            model=settings.llm,
            daily_budget=settings.llm_daily_tokens,
            waiting=[
                ModelWait(cause=it.name, jobs=count, reason=reason, cure=it.cure, needs_operator=it.needs_operator)
                for _, it, count, reason in waits
            ],
        ),
    )


def _message_counts(connection: Connection, namespace: str) -> MessageCounts:
    """Count a namespace's done and pending messages, its dead letters and its repeats."""
    states = select(messages.c.state, func.count().label("total")).where(messages.c.namespace == namespace)
    by_state = {row.state: row.total for row in connection.execute(states.group_by(messages.c.state))}
    return MessageCounts(
        done=by_state.get(MessageState.DONE, 0),
        pending=by_state.get(MessageState.PENDING, 0),
        dead=connection.execute(select(func.count()).where(dead_letters.c.namespace == namespace)).scalar_one(),
        duplicate=read_counter(connection, namespace, DUPLICATES),
    )


def _unread(backend: Backend, namespace: str) -> UnreadCount | None:
    try:
        return count_unread(backend.redis, namespace)
    except RedisError:
        return None


def _open_jobs(connection: Connection, namespace: str) -> tuple[int, int, list[DeferredWork]]:
    """Return how many jobs are due, how many are running, and the work that is deferred.

    A job that waits to be tried again counts as due. One that waits for something outside is deferred.
    """
    group = jobs.c["state", "task", "waits_for"]
    rows = connection.execute(
        select(*group, func.count().label("jobs"), (func.min(jobs.c.due_at) - DatabaseClock()).label("seconds"))
        .where(jobs.c.state.in_((JobState.WAITING, *IN_FLIGHT)), jobs.c.namespace == namespace)
        .group_by(*group)
    ).all()
    deferred = [row for row in rows if row.state == JobState.WAITING and row.waits_for and row.seconds > 0]
    running = sum(row.jobs for row in rows if row.state == JobState.RUNNING)
    due = sum(row.jobs for row in rows) - running - sum(row.jobs for row in deferred)
    return (
        due,
        running,
        [
            DeferredWork(task=row.task, reason=row.waits_for, jobs=row.jobs, next_try_in_seconds=round(row.seconds, 1))
            for row in deferred
        ],
    )


def _model_state(model: LocalModel[Any], *, ready: bool, without: str, detail: str = "ready") -> ModelState:
    return ModelState(name=model.source, ready=ready, detail=detail if ready else f"{without}: {model.problem}")


def _progress(left: int, is_again: bool) -> str:
    why = " again, as the model has changed" if is_again else ""
    return f"ready, with {left:,} left to embed{why}; those lessons are found by their words" if left else "ready"


def fates(
    connection: Connection, keys: Sequence[str], content_hashes: Mapping[str, str], *, namespace: str | None
) -> dict[str, Fate]:
    """Return what became of the message with each key.

    A message is `learned` once all is done that needs no language model. With a namespace, the messages of others are
    `unknown`.
    """
    unfinished = (
        select(func.max(jobs.c.state))
        .where(
            jobs.c.message_id == messages.c.id, jobs.c.state + "" != JobState.DONE, jobs.c.task != CONSULT_MODEL.task
        )
        .scalar_subquery()
    )
    found: dict[str, Fate] = dict.fromkeys(keys, "unknown")
    known = select(*messages.c["key", "content_hash", "namespace", "state"], unfinished.label("job_state"))
    for it in connection.execute(known.where(messages.c.key.in_(keys))):
        if namespace not in (None, it.namespace):
            continue
        if it.state == MessageState.FORGOTTEN:
            found[it.key] = "forgotten"
        elif it.job_state is not None:
            found[it.key] = "dead" if it.job_state == JobState.DEAD else "pending"
        else:
            found[it.key] = "learned" if content_hashes.get(it.key) in (None, it.content_hash) else "conflict"
    return found
