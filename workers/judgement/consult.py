"""Ask the language model on behalf of a job: within the budget, validated, and paid for only once."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Generic, NamedTuple, TypeVar

from sqlalchemy import bindparam, delete, select

from hotwash.json_input import storable
from hotwash.redaction import redact
from workers.delivery.runner import Batch, Deferred, OneByOne, PermanentFailure, outlasting_outages
from workers.delivery.tables import jobs
from workers.judgement import budget
from workers.judgement.budget import Usage
from workers.judgement.llm import causes
from workers.judgement.llm.causes import ModelDown
from workers.judgement.llm.client import Request, language_model
from workers.judgement.llm.waits import end_waits
from workers.judgement.prompting import CHARACTERS_PER_TOKEN, Prompt, prompt_file
from workers.judgement.replies import UnusableReply
from workers.judgement.tables import model_replies
from workers.store.sql import IDS, upsert_built_once

# Sooner than midnight, in case the operator raises the budget.
_LOOK_AT_BUDGET_AGAIN_SECONDS = 120
_MAX_REPLY_QUOTED = 2000
_NO_USABLE_REPLY = "the language model gave no usable reply"
# Where the events may be at fault after all, other events get their turn first.
_SHARE_OF_THE_WAIT_FOR_OTHERS = {causes.EVENT: 0, causes.FAILING: 0.5, causes.SLOW: 0.5}

_ARE_KEPT = model_replies.c.job_id.in_(IDS) & model_replies.c.topic.in_(bindparam("topics", expanding=True))
_KEPT = select(*model_replies.c["job_id", "topic", "reply"]).where(_ARE_KEPT)
_KEEP = upsert_built_once(model_replies, lambda insert: insert.on_conflict_do_nothing())
_JOBS = select(jobs.c.id, jobs.c.waits_for).where(jobs.c.id.in_(IDS)).with_for_update(read=True, key_share=True)

T = TypeVar("T")


@dataclass(frozen=True)
class Inquiry(Generic[T]):
    """A prompt, with the function that reads its reply."""

    prompt: Prompt
    read: Callable[[str, bool], T]
    """It takes a reply, and whether that is the last chance. It raises `UnusableReply`."""


class WaitsForModel(Deferred):
    """A job has to wait for the language model or its budget."""

    def __init__(
        self, reason: str, *, seconds: float, is_lasting: bool, others_seconds: float | None = None, summary: str = ""
    ) -> None:
        super().__init__(reason, seconds=seconds, others_seconds=others_seconds, summary=summary)
        self.is_lasting = is_lasting
        """The wait will be long, so a job that can do without the model should."""


@contextmanager
def needing_a_reply() -> Iterator[None]:
    """Make an unusable reply a dead letter at once, for a job that can do nothing without one.

    Running it again would only pay for more of the same.
    """
    try:
        yield
    except UnusableReply as error:
        raise PermanentFailure(_NO_USABLE_REPLY, detail=str(error)) from None


def consult(batch: Batch, prompt: Prompt, read: Callable[[str, bool], T], *, topic: str) -> T:
    """Ask the model one question for a batch of one job, and return what `read` makes of the reply."""
    return consult_for_each(batch, {batch.jobs[0].id: Inquiry(prompt, read)}, topic=topic)[batch.jobs[0].id]


def consult_for_each(batch: Batch, inquiries: Mapping[int, Inquiry[T]], *, topic: str) -> dict[int, T]:
    """Ask the model one question for each job, and return the results. Both are keyed by job id.

    `topic` tells one job's questions apart. Raises `WaitsForModel` while the model is down or the budget spent, and
    `UnusableReply` for a refusal or a second bad reply. Where that may hold for only some of the jobs it raises
    `OneByOne`, and what was paid for is kept.
    """
    consultation = _Consultation(batch, inquiries, topic)
    consultation.take_kept_replies()
    return consultation.finish()


def _deferral(error: ModelDown) -> WaitsForModel:
    others_seconds = error.seconds * _SHARE_OF_THE_WAIT_FOR_OTHERS.get(error.cause, 1)
    return WaitsForModel(
        str(error),
        seconds=error.seconds,
        is_lasting=error.is_lasting,
        others_seconds=others_seconds,
        summary=error.summary,
    )


class _PlannedCall(NamedTuple):
    job_id: int
    request: Request
    estimate: int
    """In tokens."""


class _Consultation(Generic[T]):
    """The state of one batch's questions: those still to send, the results, and what went wrong."""

    def __init__(self, batch: Batch, inquiries: Mapping[int, Inquiry[T]], topic: str) -> None:
        self._batch, self._inquiries, self._topic = batch, inquiries, topic
        self._store, self._settings = batch.backend.store, batch.backend.settings
        self._turns: dict[int, list[str]] = {job_id: [] for job_id in inquiries}
        """For each job that has yet to be asked, the turns that follow its prompt."""
        self._results: dict[int, T] = {}
        self._troubles: dict[int, WaitsForModel | UnusableReply] = {}
        self._failed_topic = f"{topic}:failed"
        """Under this, why a job of a batch got no reply is kept until it runs alone, so that it does not pay again."""

    def take_kept_replies(self) -> None:
        """Read the replies that an earlier run of these jobs paid for, in place of asking again."""
        theirs = {"ids": list(self._inquiries), "topics": [self._topic, self._failed_topic]}
        with self._store.read() as connection:
            kept = connection.execute(_KEPT, theirs).all()
        for job_id, topic, reply in kept:
            self._turns.pop(job_id, None)
            if topic == self._failed_topic:
                self._troubles[job_id] = UnusableReply(reply)
            else:
                self._read_for_good(job_id, reply)
        if self._troubles and len(self._inquiries) == 1:  # It becomes a dead letter, whose retry has to ask anew.
            with self._store.write() as connection:
                connection.execute(delete(model_replies).where(_ARE_KEPT), theirs)

    def finish(self) -> dict[int, T]:
        """Send the remaining questions and return all results, or raise for what went wrong."""
        while self._turns:
            self._send_turns()
        if not self._troubles:
            return self._results
        troubles, count = list(self._troubles.values()), len(self._inquiries)
        is_an_outage = sum(isinstance(it, Deferred) and it.others_seconds > 0 for it in troubles) == count
        self._batch.failures.update(
            f"a call would have had to wait for {it.summary}" if isinstance(it, Deferred) else _NO_USABLE_REPLY
            for it in troubles
        )
        raise troubles[0] if count == 1 or is_an_outage else OneByOne

    def _send_turns(self) -> None:
        day = budget.today()
        calls, self._turns = [self._call(job_id, turns) for job_id, turns in self._turns.items()], {}
        model = language_model(self._settings)
        try:
            model.check_is_up()
        except ModelDown as error:
            self._troubles |= {call.job_id: _deferral(error) for call in calls}
            return
        if not (calls := self._within_budget(calls, day)):
            return
        outcomes = model.request_all([call.request for call in calls])
        usages, kept = [], {}
        for (job_id, request, _), (reply, usage) in zip(calls, outcomes, strict=True):
            if isinstance(reply, ModelDown):
                self._troubles[job_id] = _deferral(reply)
                usages.append(usage)
                continue
            text = redact(storable(str(reply)))
            if isinstance(reply, str):
                self._read(job_id, request.later_turns, text)
            else:
                self._troubles[job_id] = UnusableReply(text)
            usages.append(usage._replace(unusable=int(usage.calls > 0 and job_id not in self._results)))
            if job_id in self._results:
                kept[job_id] = self._topic, text
            elif job_id in self._troubles and len(self._inquiries) > 1:
                kept[job_id] = self._failed_topic, str(self._troubles[job_id])
        reserved = sum(call.estimate for call in calls)
        # Starting the job over would pay again.
        outlasting_outages(lambda: self._keep(kept, Usage.total(usages), day, reserved))

    def _keep(self, replies: Mapping[int, tuple[str, str]], usage: Usage, day: date, reserved: int) -> None:
        """Store each job's topic and text, and charge what was paid in place of what was reserved."""
        namespace = self._batch.namespace
        with self._store.write() as connection:
            # A job may have been forgotten meanwhile.
            if left := connection.execute(_JOBS, {"ids": list(replies)}).all():
                rows = [{"job_id": it.id, "topic": replies[it.id][0], "reply": replies[it.id][1]} for it in left]
                connection.execute(_KEEP(connection), rows)
            if any(it.waits_for for it in left):
                end_waits(connection, namespace)
            budget.release(connection, namespace, day, reserved)
            if usage.calls:
                budget.add_usage(connection, namespace, day, usage)

    def _call(self, job_id: int, turns: list[str]) -> _PlannedCall:
        prompt = self._inquiries[job_id].prompt
        estimate = (prompt.size + sum(map(len, turns))) // CHARACTERS_PER_TOKEN
        return _PlannedCall(job_id, Request(prompt, turns, self._batch.namespace, (job_id, len(turns))), estimate)

    def _within_budget(self, calls: list[_PlannedCall], day: date) -> list[_PlannedCall]:
        namespace, daily = self._batch.namespace, self._settings.llm_daily_tokens
        with self._store.write() as connection:
            allowed = budget.reserve(connection, namespace, day, [call.estimate for call in calls], budget=daily)
        reason = f"{causes.WAITS_FOR_BUDGET} of {day + timedelta(days=1)} (UTC), as today's is spent"
        for call in calls[allowed:]:
            self._troubles[call.job_id] = WaitsForModel(reason, seconds=_LOOK_AT_BUDGET_AGAIN_SECONDS, is_lasting=True)
        return calls[:allowed]

    def _read(self, job_id: int, later_turns: Sequence[str], reply: str) -> None:
        """Read a reply. Where it is the first and unusable, queue a turn that asks the model to correct it."""
        if later_turns:
            self._read_for_good(job_id, reply)
            return
        try:
            self._results[job_id] = self._inquiries[job_id].read(reply, False)
        except UnusableReply as error:
            correction = prompt_file("correction.md").format(problem=error)
            self._turns[job_id] = [reply[:_MAX_REPLY_QUOTED] or "(nothing)", correction]

    def _read_for_good(self, job_id: int, reply: str) -> None:
        """Read a reply that gets no second chance."""
        try:
            self._results[job_id] = self._inquiries[job_id].read(reply, True)
        except UnusableReply as error:
            self._troubles[job_id] = UnusableReply(f"{error}. It began: {reply[:200]!r}")
