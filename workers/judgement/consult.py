"""Ask the language model on behalf of a job: within the budget, validated, and paid for only once."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import select

from hotwash.json_input import storable
from hotwash.redaction import redact
from workers.delivery.runner import Batch, Deferred
from workers.judgement import budget
from workers.judgement.budget import Usage
from workers.judgement.llm import ModelDown, Reply, RequestRejected, language_model
from workers.judgement.replies import UnusableReply
from workers.judgement.tables import model_replies
from workers.store.sql import upsert

_CHARACTERS_PER_TOKEN = 4
# Sooner than midnight, in case the operator raises the budget.
_LOOK_AT_BUDGET_AGAIN_SECONDS = 120
_MAX_REPLY_QUOTED = 2000

T = TypeVar("T")


@dataclass(frozen=True)
class Prompt:
    instructions: str
    data: str
    """JSON, so that no text of an event can pose as instructions."""
    schema: dict[str, Any]

    @property
    def size(self) -> int:
        return len(self.instructions) + len(self.data) + len(as_json(self.schema))


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


@cache
def prompt_file(name: str) -> str:
    return (Path(__file__).with_name("prompts") / name).read_text(encoding="utf-8").strip()


def consult(batch: Batch, prompt: Prompt, read: Callable[[str, bool], T], *, topic: str) -> T:
    """`read` takes a reply, and whether it is the last chance. `topic` tells one job's questions apart.

    Raises `Deferred` while the model is down or the budget spent, and `UnusableReply` after a second bad reply.
    """
    kept = select(model_replies.c.reply).where(
        model_replies.c.job_id == batch.jobs[0].id, model_replies.c.topic == topic
    )
    with batch.backend.store.read() as connection:
        paid_for = connection.scalar(kept)
    if paid_for is not None:
        return read(paid_for, True)
    first = _request(batch, prompt, [prompt.data])
    try:
        return _read_and_keep(batch, topic, first, lambda reply: read(reply, False))
    except UnusableReply as error:
        correction = prompt_file("correction.md").format(problem=error)
    second = _request(batch, prompt, [prompt.data, first[:_MAX_REPLY_QUOTED] or "(nothing)", correction])
    try:
        return _read_and_keep(batch, topic, second, lambda reply: read(reply, True))
    except UnusableReply as error:
        raise UnusableReply(f"{error}. It began: {redact(second[:1000])[:200]!r}") from None


def _read_and_keep(batch: Batch, topic: str, reply: str, read: Callable[[str], T]) -> T:
    store = batch.backend.store
    try:
        result = read(reply)
    except UnusableReply:
        with store.write() as connection:
            budget.add_usage(connection, batch.namespace, budget.today(), Usage(unusable=1))
        raise
    with store.write() as connection:
        row = {"job_id": batch.jobs[0].id, "topic": topic, "reply": reply}
        connection.execute(upsert(connection, model_replies).on_conflict_do_nothing(), row)
    return result


def _request(batch: Batch, prompt: Prompt, turns: list[str]) -> str:
    store, settings, day = batch.backend.store, batch.backend.settings, budget.today()
    model = language_model(settings)
    estimate = (prompt.size + sum(map(len, turns[1:]))) // _CHARACTERS_PER_TOKEN
    try:
        model.check_is_up()
        with store.write() as connection:
            may_spend = budget.reserve(
                connection, batch.namespace, day, tokens=estimate, budget=settings.llm_daily_tokens
            )
        if not may_spend:
            reason = f"the token budget of {day + timedelta(days=1)} (UTC), as today's is spent"
            raise Deferred(reason, seconds=_LOOK_AT_BUDGET_AGAIN_SECONDS)
        reply: Reply | None = None
        try:
            reply = model.request(prompt.instructions, turns, prompt.schema)
        finally:
            with store.write() as connection:
                budget.add_usage(connection, batch.namespace, day, _correction(reply, estimate))
    except ModelDown as error:
        raise Deferred(f"the language model ({error})", seconds=error.seconds) from None
    except RequestRejected as error:
        raise UnusableReply(str(error)) from None
    return redact(storable(reply.text))


def _correction(reply: Reply | None, estimate: int) -> Usage:
    """Where a server reports no usage, the estimate stands."""
    if reply is None:
        return Usage(input_tokens=-estimate)
    output_tokens = reply.output_tokens or len(reply.text) // _CHARACTERS_PER_TOKEN
    return Usage(calls=1, input_tokens=(reply.input_tokens or estimate) - estimate, output_tokens=output_tokens)
