"""Read a failed call, by pydantic-ai's classes of error and by the few wordings that it does not know."""

import re
from enum import Enum, auto
from typing import Any

from hotwash.redaction import MASK, redact
from workers.errors import describe_error
from workers.judgement.llm import causes
from workers.judgement.llm.causes import WaitCause

_MAX_QUOTED, _MAX_SEARCHED, _SHORTEST_REAL_KEY = 240, 4000, 8
_FILTER_CODES = ("content_filter", "content_policy_violation", "invalid_prompt")
# llama.cpp, Gemini, and a request that is larger than a whole minute's allowance.
_TOO_LONG = re.compile(r"exceed_context_size|exceeds the maximum number of tokens|request too large", re.I)
_CONTEXT = re.compile(
    r"(?:context length (?:is|of)(?: only)? |n_ctx['\"]: ?|tokens allowed \(|tokens > )(\d{3,9})\b", re.I
)
_ABOUT_THE_SCHEMA = re.compile(r"response.format|schema|grammar|structured.output|guided.(?:json|decoding)", re.I)
_RETRY_DELAY = re.compile(r"retryDelay['\"]: ?['\"](\d{1,9})")
# Gemini and OpenRouter give these as a plain 400.
_WORDINGS = (
    (re.compile(r"api.key", re.I), causes.KEY),
    (re.compile(r"billing|credit|balance|quota", re.I), causes.BALANCE),
    (re.compile(r"valid model|model.{0,80}(?:not exist|not found)|(?:unknown|unexpected) model", re.I), causes.NAME),
)


class Blame(Enum):
    """What a failed call says by itself about who is at fault."""

    SERVER = auto()
    """The server or the account, so every call would fail."""
    FILTER = auto()
    TOO_LONG = auto()
    REJECTED = auto()
    """Like the two below, it may be the fault of the server, or of one event alone."""
    CRASHED = auto()
    TIMED_OUT = auto()


class CallFailed(Exception):
    """A call that got no reply. Its text quotes the server, masked."""

    def __init__(self, error: Exception, *, key: str) -> None:
        self.status: int | None = getattr(error, "status_code", None)
        body = getattr(error, "body", None) if self.status else None
        self._body = str(body)[:_MAX_SEARCHED]
        said = f"it answered {self.status}: {_message_in(body)}" if self.status else describe_error(error)
        said = redact(said.replace(key, MASK) if len(key) >= _SHORTEST_REAL_KEY else said)
        super().__init__(" ".join(said.split())[:_MAX_QUOTED])
        self.blame, self.cause = self._classify(error)
        """The cause is the one to name if every call turns out to fail."""
        delay = _RETRY_DELAY.search(self._body)
        self.retry_after: float = getattr(error, "retry_after", None) or (int(delay[1]) if delay else 0)

    @property
    def context(self) -> int | None:
        """The size of the model's context in tokens, where the server names it."""
        return int(found[1]) if (found := _CONTEXT.search(self._body)) else None

    @property
    def is_about_the_schema(self) -> bool:
        """Whether the server's words blame the reply's schema."""
        return self.status in (400, 422) and bool(_ABOUT_THE_SCHEMA.search(self._body))

    def _classify(self, error: Exception) -> tuple[Blame, WaitCause]:
        from pydantic_ai import exceptions as known

        if isinstance(error, known.ModelContextWindowExceededError) or self.status == 413:
            return Blame.TOO_LONG, causes.CONTEXT
        if _TOO_LONG.search(self._body):
            return Blame.TOO_LONG, causes.CONTEXT
        if isinstance(error, known.ModelQuotaExceededError):
            return Blame.SERVER, causes.BALANCE
        if isinstance(error, known.ModelRateLimitError):
            return Blame.SERVER, causes.BALANCE if "PerDay" in self._body else causes.RATE_LIMIT
        if isinstance(error, known.ModelNotFoundError):
            return Blame.SERVER, causes.NAME
        if isinstance(error, known.ModelAuthenticationError):  # A firewall or a guardrail gives 403 for one event.
            return Blame.REJECTED if self.status == 403 else Blame.SERVER, causes.KEY
        if isinstance(error, known.ModelUnavailableError) or getattr(error, "phase", None) in ("pool", "connect"):
            return Blame.SERVER, causes.DOWN
        if isinstance(error, TimeoutError | known.ModelTimeoutError):
            return Blame.TIMED_OUT, causes.SLOW
        if not isinstance(error, known.ModelRequestRejectedError) and not 400 <= (self.status or 0) < 500:
            return Blame.CRASHED, causes.DOWN
        if self.status == 403 or getattr(error, "provider_error_code", None) in _FILTER_CODES:
            return Blame.FILTER, causes.SETTINGS
        return Blame.REJECTED, next((cause for words, cause in _WORDINGS if words.search(self._body)), causes.SETTINGS)


def _message_in(body: Any) -> str:
    """Return an error's own message, without the request ids around it, which would make each reason differ."""
    while isinstance(body, list | dict) and body:
        inner = body[0] if isinstance(body, list) else body.get("message") or body.get("error")
        if not inner:
            break
        body = inner
    return str(body)[:_MAX_SEARCHED]
