"""Ask the language model on behalf of a job: within the budget, validated, and paid for only once."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Generic, NamedTuple, TypeVar

from sqlalchemy import delete, select

from hotwash.json_input import storable
from hotwash.redaction import redact
from workers.delivery.runner import Batch, Deferred, OneByOne, PermanentFailure, outlasting_outages
from workers.delivery.tables import jobs
from workers.judgement import budget
from workers.judgement.budget import Usage
from workers.judgement.llm import ModelDown, Reply, Request, RequestRejected, language_model
from workers.judgement.prompting import CHARACTERS_PER_TOKEN, Prompt, prompt_file
from workers.judgement.replies import UnusableReply
from workers.judgement.tables import model_replies
from workers.store.sql import upsert

# Sooner than midnight, in case the operator raises the budget.
_LOOK_AT_BUDGET_AGAIN_SECONDS = 120
_MAX_REPLY_QUOTED = 2000

T = TypeVar("T")


@dataclass(frozen=True)
class Inquiry(Generic[T]):
    """A prompt, with the function that reads its reply."""

    prompt: Prompt
    read: Callable[[str, bool], T]
    """It takes a reply, and whether that is the last chance. It raises `UnusableReply`."""


@contextmanager
def needing_a_reply() -> Iterator[None]:
    """Make an unusable reply a dead letter at once, for a job that can do nothing without one.

    Running it again would only pay for more of the same.
    """
    try:
        yield
    except UnusableReply as error:
        raise PermanentFailure(f"the language model's reply cannot be used: {error}") from None


def consult(batch: Batch, prompt: Prompt, read: Callable[[str, bool], T], *, topic: str) -> T:
    """Ask the model one question for a batch of one job, and return what `read` makes of the reply."""
    return consult_for_each(batch, {batch.jobs[0].id: Inquiry(prompt, read)}, topic=topic)[batch.jobs[0].id]


def consult_for_each(batch: Batch, inquiries: Mapping[int, Inquiry[T]], *, topic: str) -> dict[int, T]:
    """Ask the model one question for each job, and return the results. Both are keyed by job id.

    `topic` tells one job's questions apart. Raises `Deferred` while the model is down or the budget spent, and
    `UnusableReply` after a second bad reply. Where that may hold for only some of the jobs it raises `OneByOne`, and
    the others' replies are kept.
    """
    consultation = _Consultation(batch, inquiries, topic)
    consultation.take_kept_replies()
    return consultation.finish()


def _deferral(error: ModelDown) -> Deferred:
    return Deferred(f"the language model ({error})", seconds=error.seconds)


class _Call(NamedTuple):
    job_id: int
    request: Request
    estimate: int
    """In tokens."""


class _Consultation(Generic[T]):
    """The state of one batch's questions: those still to send, the results, and what went wrong."""

    def __init__(self, batch: Batch, inquiries: Mapping[int, Inquiry[T]], topic: str) -> None:
        self._batch, self._inquiries, self._topic = batch, inquiries, topic
        self._store, self._settings = batch.backend.store, batch.backend.settings
        self._turns = {job_id: [it.prompt.data] for job_id, it in inquiries.items()}
        """Those that still have to be sent."""
        self._results: dict[int, T] = {}
        self._troubles: list[Exception] = []

    def take_kept_replies(self) -> None:
        """Read the replies that an earlier run of these jobs paid for, in place of asking again."""
        theirs = model_replies.c.job_id.in_(self._inquiries) & (model_replies.c.topic == self._topic)
        with self._store.read() as connection:
            kept = connection.execute(select(*model_replies.c["job_id", "reply"]).where(theirs)).all()
        for job_id, reply in kept:
            del self._turns[job_id]
            self._read_for_good(job_id, reply)
        if self._troubles and len(self._inquiries) == 1:  # It becomes a dead letter, whose retry has to ask anew.
            with self._store.write() as connection:
                connection.execute(delete(model_replies).where(theirs))

    def finish(self) -> dict[int, T]:
        """Send the remaining questions and return all results, or raise for what went wrong."""
        while self._turns:
            self._send_turns()
        if not self._troubles:
            return self._results
        count = len(self._inquiries)
        is_an_outage = sum(isinstance(it, Deferred) for it in self._troubles) == count
        raise self._troubles[0] if count == 1 or is_an_outage else OneByOne

    def _send_turns(self) -> None:
        day = budget.today()
        calls, self._turns = [self._call(job_id, turns) for job_id, turns in self._turns.items()], {}
        model = language_model(self._settings)
        try:
            model.check_is_up()
        except ModelDown as error:
            self._troubles += [_deferral(error)] * len(calls)
            return
        if not (calls := self._within_budget(calls, day)):
            return
        replies = model.request_all([call.request for call in calls])
        usages, kept = [], {}
        for (job_id, request, estimate), reply in zip(calls, replies, strict=True):
            if isinstance(reply, Reply):
                text = redact(storable(reply.text))
                self._read(job_id, request.turns, text)
                usages.append(_correction(reply, estimate)._replace(unusable=job_id not in self._results))
                # A second bad reply is kept only until its job runs alone, which then need not pay again.
                if job_id in self._results or (job_id not in self._turns and len(self._inquiries) > 1):
                    kept[job_id] = text
            else:
                usages.append(Usage(input_tokens=-estimate))
                self._troubles.append(_as_trouble(reply))
        # Starting the job over would pay again.
        outlasting_outages(lambda: self._keep(kept, Usage(*map(sum, zip(*usages, strict=True))), day))

    def _keep(self, replies: Mapping[int, str], usage: Usage, day: date) -> None:
        with self._store.write() as connection:
            # A job may have been forgotten meanwhile.
            left = select(jobs.c.id).where(jobs.c.id.in_(replies)).with_for_update(read=True, key_share=True)
            if rows := [{"job_id": it, "topic": self._topic, "reply": replies[it]} for it in connection.scalars(left)]:
                connection.execute(upsert(connection, model_replies).on_conflict_do_nothing(), rows)
            budget.add_usage(connection, self._batch.namespace, day, usage)

    def _call(self, job_id: int, turns: list[str]) -> _Call:
        prompt = self._inquiries[job_id].prompt
        estimate = (prompt.size + sum(map(len, turns[1:]))) // CHARACTERS_PER_TOKEN
        return _Call(job_id, Request(prompt.instructions, turns, prompt.schema), estimate)

    def _within_budget(self, calls: list[_Call], day: date) -> list[_Call]:
        estimates, daily = [call.estimate for call in calls], self._settings.llm_daily_tokens
        with self._store.write() as connection:
            allowed = budget.reserve(connection, self._batch.namespace, day, estimates, budget=daily)
        reason = f"the token budget of {day + timedelta(days=1)} (UTC), as today's is spent"
        self._troubles += [Deferred(reason, seconds=_LOOK_AT_BUDGET_AGAIN_SECONDS) for _ in calls[allowed:]]
        return calls[:allowed]

    def _read(self, job_id: int, turns: Sequence[str], reply: str) -> None:
        """Read a reply. Where it is the first and unusable, queue a turn that asks the model to correct it."""
        if len(turns) > 1:
            self._read_for_good(job_id, reply)
            return
        try:
            self._results[job_id] = self._inquiries[job_id].read(reply, False)
        except UnusableReply as error:
            correction = prompt_file("correction.md").format(problem=error)
            self._turns[job_id] = [*turns, reply[:_MAX_REPLY_QUOTED] or "(nothing)", correction]

    def _read_for_good(self, job_id: int, reply: str) -> None:
        """Read a reply that gets no second chance."""
        try:
            self._results[job_id] = self._inquiries[job_id].read(reply, True)
        except UnusableReply as error:
            self._troubles.append(UnusableReply(f"{error}. It began: {reply[:200]!r}"))


def _as_trouble(error: Exception) -> Exception:
    if isinstance(error, ModelDown):
        return _deferral(error)
    return UnusableReply(str(error)) if isinstance(error, RequestRejected) else error


def _correction(reply: Reply, estimate: int) -> Usage:
    """Return what to add to a call's reserved estimate to make it the real usage.

    Where a server reports no usage, the estimate stands.
    """
    output_tokens = reply.output_tokens or len(reply.text) // CHARACTERS_PER_TOKEN
    return Usage(calls=1, input_tokens=(reply.input_tokens or estimate) - estimate, output_tokens=output_tokens)
