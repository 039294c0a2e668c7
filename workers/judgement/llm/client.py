"""Get a request answered by the language model, or find out who is at fault. Threads share one event loop."""

import asyncio
import logging
import re
import threading
import time
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from workers.errors import describe_error
from workers.judgement.budget import Usage
from workers.judgement.llm import causes, fitting, providers
from workers.judgement.llm.calls import Caller, ModelCall, Reply
from workers.judgement.llm.causes import ModelDown, RequestRejected
from workers.judgement.llm.failures import Blame, CallFailed
from workers.judgement.llm.health import FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS, Health
from workers.judgement.llm.window import Flight, Window
from workers.judgement.prompting import Prompt
from workers.settings import Settings

REPLY_TOKENS, REASONING_REPLY_TOKENS = 4096, 16_384
# After this long in the queue a call gives its thread back, so that its job does not outlast its lease.
PATIENCE_SECONDS = 30
# How long a small context or a refused schema is believed, as the operator may change the server.
_LIMITS_HOLD_SECONDS = 600
_MAX_SENDS, _LEAST_ROOM_FOR_AN_EVENT = 6, 600
_REFUSAL = re.compile(r"\s*(?:(?:I['\u2019]m |I am )?sorry, (?:but )?)?I (?:can['\u2019]t|cannot|won['\u2019]t) ", re.I)

_log = logging.getLogger(__name__)


class Request(NamedTuple):
    """A prompt to send, and whose it is."""

    prompt: Prompt
    later_turns: Sequence[str] = ()
    """The model's reply and our correction, where it is asked again."""
    namespace: str = ""
    event: Hashable = None
    """The same for each try of one job's question."""


class Outcome(NamedTuple):
    """The reply to a request or the reason that there is none, and what was paid on the way."""

    reply: str | ModelDown | RequestRejected
    usage: Usage


@dataclass
class _Attempt:
    """One request on its way, with what has been changed to get it answered."""

    request: Request
    reply_tokens: int
    has_schema: bool
    most_bytes: int | None = None
    was_rejected: bool = False
    paid: list[Usage] = field(default_factory=list)


class LanguageModel:
    """A client for the configured model, which adapts to its limits and backs off while it is down."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._health = Health()
        self._window = Window(most=settings.llm_concurrency, timeout=settings.llm_timeout_seconds)
        self._reply_tokens = settings.llm_reply_tokens or REPLY_TOKENS
        self._schema_refused_until: dict[tuple[str, ...], float] = {}
        self._controls: dict[str, asyncio.Task[CallFailed | None]] = {}
        self._context: int | None = None
        self._context_holds_until = 0.0

    @property
    def context(self) -> int | None:
        """The size of the model's context in tokens, where its server has lately shown it."""
        return self._context if time.monotonic() < self._context_holds_until else None

    def check_is_up(self) -> None:
        """Raise `ModelDown` where the client cannot be built, or the pause after an outage is not over."""
        self._connect()
        self._health.check()

    def request(self, prompt: Prompt) -> str:
        """Send one prompt and return its reply, or raise `ModelDown` or `RequestRejected`."""
        [(reply, _)] = self.request_all([Request(prompt)])
        if isinstance(reply, Exception):
            raise reply
        return reply

    def request_all(self, requests: Sequence[Request]) -> list[Outcome]:
        """Send the requests side by side, as far as there is room, and return their outcomes in order."""

        async def gather() -> list[Outcome]:
            return await asyncio.gather(*map(self._outcome, requests))

        loop = self._connect()
        return asyncio.run_coroutine_threadsafe(gather(), loop).result()

    def _connect(self) -> asyncio.AbstractEventLoop:
        with self._lock:
            if self._loop is None:
                try:
                    self._caller = Caller(self._settings)
                except Exception as error:
                    cause = causes.KEY if isinstance(error, providers.NoKey) else causes.SETTINGS
                    detail = describe_error(error).partition(": ")[2]
                    raise self._health.put_off(cause, detail, seconds=LONGEST_PAUSE_SECONDS) from None
                if self._caller.is_known_to_reason:
                    self._reply_tokens = self._settings.llm_reply_tokens or REASONING_REPLY_TOKENS
                self._loop = asyncio.new_event_loop()
                threading.Thread(target=self._loop.run_forever, name="language-model", daemon=True).start()
            return self._loop

    async def _outcome(self, request: Request) -> Outcome:
        if not await self._window.enter(request.namespace, patience=PATIENCE_SECONDS):
            return Outcome(ModelDown(causes.BUSY, seconds=FIRST_PAUSE_SECONDS), Usage())
        attempt = _Attempt(request, self._reply_tokens, has_schema=self._takes_the_schema(request.prompt))
        reply: str | ModelDown | RequestRejected
        try:
            reply = await self._get_reply(attempt)
        except (ModelDown, RequestRejected) as error:
            reply = error
        finally:
            self._window.leave()
        return Outcome(reply, Usage.total(attempt.paid))

    async def _get_reply(self, attempt: _Attempt) -> str:
        """Send a request, and again for as long as what comes back shows how to change it."""
        for _ in range(_MAX_SENDS):
            self._health.check()
            call, replies_before = self._fitted(attempt), self._health.replies
            flight = self._window.send(in_flight=self._caller.in_flight + 1)
            try:
                reply = await self._send(call, attempt)
            except CallFailed as failure:
                if failure.blame in (Blame.CRASHED, Blame.TIMED_OUT):
                    raise await self._after_no_answer(attempt, call, failure, flight, replies_before) from None
                await self._mend(attempt, call, failure, flight)
                continue
            self._window.answered(flight)
            self._health.answered(attempt.request.event)
            if not attempt.has_schema and self._takes_the_schema(attempt.request.prompt):
                _log.warning("The language model's server rejects the reply's schema, so it is asked without one.")
                self._schema_refused_until[_shape(attempt.request.prompt)] = time.monotonic() + _LIMITS_HOLD_SECONDS
            if await self._is_whole(attempt, call, reply):
                self._reply_tokens = max(self._reply_tokens, attempt.reply_tokens)
                return reply.text
        raise self._too_long()

    def _takes_the_schema(self, prompt: Prompt) -> bool:
        return time.monotonic() >= self._schema_refused_until.get(_shape(prompt), 0)

    def _fitted(self, attempt: _Attempt) -> ModelCall:
        """Return the call to send, with its data and its reply's limit cut to the context."""
        prompt, later = attempt.request.prompt, attempt.request.later_turns
        data, reply_tokens, most = prompt.data, attempt.reply_tokens, attempt.most_bytes
        if context := self.context:
            room = (context - min(reply_tokens, context // 4)) * fitting.BYTES_PER_TOKEN
            if room < fitting.size_of(prompt.instructions) + _LEAST_ROOM_FOR_AN_EVENT:
                detail = f"{context:,} tokens leave no room for an event"
                raise self._health.put_off(causes.CONTEXT, detail, seconds=LONGEST_PAUSE_SECONDS)
            most = min(most or room, room)
        if most is not None:
            fitted = fitting.shortened(data, most - fitting.size_of(prompt.instructions, *later))
            if fitted is None or (fitted != data and not prompt.may_be_cut):
                raise self._too_long()
            data = fitted
        call = ModelCall(prompt.instructions, [data, *later], prompt.schema if attempt.has_schema else None, 0)
        if context:  # A prompt that had to be cut again has more tokens than its size suggests.
            left = context // 4 if attempt.most_bytes else context - call.size // fitting.BYTES_PER_TOKEN
            reply_tokens = min(reply_tokens, left)
        return call._replace(reply_tokens=reply_tokens)

    def _too_long(self) -> RequestRejected:
        context = f" of {self.context:,} tokens" if self.context else ""
        return RequestRejected(f"this event and its reply do not fit in its context{context}. {causes.CONTEXT.cure}")

    def _note_overflow(self, attempt: _Attempt, call: ModelCall, context: int | None) -> None:
        """Learn the context where this call was not yet fitted to it, and otherwise send less of this event."""
        if context and call.size // fitting.BYTES_PER_TOKEN + call.reply_tokens > context:
            self._set_context(context)
        else:
            attempt.most_bytes = call.size - fitting.size_of(call.turns[0]) // 2

    def _set_context(self, context: int | None) -> None:
        if context and context != self._context:
            _log.warning("The language model's context is %d tokens. Longer events are cut to fit.", context)
        self._context, self._context_holds_until = context, time.monotonic() + _LIMITS_HOLD_SECONDS

    async def _is_whole(self, attempt: _Attempt, call: ModelCall, reply: Reply) -> bool:
        """Whether the model read all of a prompt and finished its reply. If not, change the attempt or raise."""
        text, read, written = reply.text, reply.read, reply.written
        if reply.finish_reason == "content_filter" or ("{" not in text and _REFUSAL.match(text)):
            said = reply.refusal or text
            raise RequestRejected(f"it refused this event: {said[:200]!r}" if said else "its content filter stopped it")
        if self._caller.cuts_prompts_silently:
            if time.monotonic() >= self._context_holds_until:
                self._set_context(await self._caller.loaded_context())
            if fitting.was_cut_silently(size=call.size, tokens=read, context=self.context):
                self._note_overflow(attempt, call, self.context or read)
                return False
        if reply.finish_reason != "length":
            return True
        if written and written < 0.9 * call.reply_tokens:  # The context ended it, and not our limit.
            self._note_overflow(attempt, call, read + written)
            return False
        if call.reply_tokens < attempt.reply_tokens:
            raise self._too_long()
        # Without reasoning, a reply of this length is a model that repeats itself.
        has_reasoned = reply.has_reasoned or "{" not in text
        if has_reasoned and not self._settings.llm_reply_tokens and attempt.reply_tokens < REASONING_REPLY_TOKENS:
            attempt.reply_tokens = REASONING_REPLY_TOKENS
            return False
        raise _cut_at(call.reply_tokens)

    async def _mend(self, attempt: _Attempt, call: ModelCall, failure: CallFailed, flight: Flight) -> None:
        """Change an attempt that the server turned down so that it may pass, or raise where nothing would help."""
        if failure.blame is Blame.SERVER:
            if failure.cause is causes.RATE_LIMIT:
                self._window.overrun(flight)
            raise self._go_down(failure)
        if failure.blame is Blame.FILTER:
            raise RequestRejected(f"its provider's moderation blocked this event ({failure})")
        if failure.blame is Blame.TOO_LONG:
            self._note_overflow(attempt, call, failure.context)
        elif attempt.has_schema and failure.is_about_the_schema:
            attempt.has_schema = False
        elif attempt.reply_tokens > self._reply_tokens:
            raise _cut_at(self._reply_tokens)
        elif control := await self._control(attempt, call):
            # A server may reject the schema without naming it, which shows only by leaving it out.
            if not attempt.has_schema or control.cause is not causes.SETTINGS:
                raise self._go_down(control)
            attempt.has_schema = False
        elif attempt.was_rejected:
            raise RequestRejected(f"it rejects this event, while it answers other calls ({failure})")
        else:  # The account may have been mended between the two calls.
            attempt.was_rejected = True

    async def _after_no_answer(
        self, attempt: _Attempt, call: ModelCall, failure: CallFailed, flight: Flight, replies_before: int
    ) -> ModelDown | RequestRejected:
        """Find out whether a 500 or a time-out is the server's fault or the event's, and return the error to raise."""
        health, event, timed_out = self._health, attempt.request.event, failure.blame is Blame.TIMED_OUT
        detail = f"no reply in {self._settings.llm_timeout_seconds:g} s" if timed_out else str(failure)
        if timed_out and not self._window.was_alone(flight):
            self._window.overrun(flight)
            if not self._window.was_overtaken(flight):  # It may only have stood in the server's queue.
                return health.put_off(causes.SLOW, detail, seconds=FIRST_PAUSE_SECONDS)
        if not health.has_answered_others(event, replies_before=replies_before):
            if not health.fails_on_every_event:
                if control := await self._control(attempt, call):
                    return self._go_down(control)
                health.fails_unwitnessed(event)
            if health.fails_on_every_event:
                cause = causes.SLOW if timed_out else causes.FAILING
                return health.put_off(cause, detail, seconds=LONGEST_PAUSE_SECONDS)
        return health.strike(event, detail, weight=3 if timed_out else 1)  # A provider may charge for a time-out.

    async def _control(self, attempt: _Attempt, call: ModelCall) -> CallFailed | None:
        """Send the same call with no event in it, and return its failure. Calls that fail together share one."""

        async def send() -> CallFailed | None:
            try:
                await self._send(call._replace(turns=["{}"]), attempt)
            except CallFailed as failure:
                return failure
            finally:
                del self._controls[call.instructions]
            return None

        self._health.check()
        if call.instructions not in self._controls:
            self._controls[call.instructions] = asyncio.create_task(send())
        return await self._controls[call.instructions]

    def _go_down(self, failure: CallFailed) -> ModelDown:
        return self._health.go_down(failure.cause, str(failure), retry_after=failure.retry_after)

    async def _send(self, call: ModelCall, attempt: _Attempt) -> Reply:
        """Make one call, and charge it to an attempt."""
        reply = await self._caller.send(call)
        attempt.paid.append(reply.cost(call))
        return reply


def _shape(prompt: Prompt) -> tuple[str, ...]:
    """Tell schemas apart by their fields, as a server may take a simple one and refuse another."""
    return tuple(prompt.schema.get("properties", ()))


def _cut_at(tokens: int) -> RequestRejected:
    return RequestRejected(
        f"its reply was cut at the limit of {tokens:,} tokens, which includes reasoning. "
        "Raise HOTWASH_LLM_REPLY_TOKENS, or use a model that says less."
    )


language_model = cache(LanguageModel)
