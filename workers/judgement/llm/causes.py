"""Why work waits for the language model, and what cures each cause."""

import re
from dataclasses import dataclass

WAITS_FOR_MODEL, WAITS_FOR_BUDGET = "the language model", "the token budget"


@dataclass(frozen=True)
class WaitCause:
    """One reason to wait for the language model."""

    name: str
    """As `status` and the metrics give it."""
    phrase: str
    """It completes "the language model, which". Waiting jobs store it, so it also identifies their cause."""
    cure: str
    needs_operator: bool = False

    @property
    def reason(self) -> str:
        """How the text begins that says what a job waits for."""
        return f"{WAITS_FOR_MODEL}, which {self.phrase}"


KEY = WaitCause("key", "has no key that it accepts", "Set HOTWASH_LLM_API_KEY, and restart.", True)
BALANCE = WaitCause("balance", "is out of credit or quota", "Add credit or raise the quota at the provider.", True)
NAME = WaitCause(
    "model_name", "is not known to its server", "Correct HOTWASH_LLM or HOTWASH_LLM_BASE_URL, and restart.", True
)
SETTINGS = WaitCause("settings", "cannot be used as it is set up", "Check the HOTWASH_LLM settings, and restart.", True)
CONTEXT = WaitCause(
    "context",
    "has too small a context",
    "Give it 16,384 tokens: OLLAMA_CONTEXT_LENGTH for Ollama, --max-model-len for vLLM, --ctx-size for llama.cpp.",
    True,
)
BUDGET = WaitCause(
    "budget", "has spent today's tokens", "Raise HOTWASH_LLM_DAILY_TOKENS, or wait for midnight UTC.", True
)
DOWN = WaitCause("down", "is down", "Start its server, or check HOTWASH_LLM_BASE_URL and the provider's status.")
FAILING = WaitCause("failing", "fails on every event, but answers without one", "Look at its server's log and memory.")
SLOW = WaitCause("slow", "does not answer in time", "Raise HOTWASH_LLM_TIMEOUT_SECONDS, or use a faster model.")
RATE_LIMIT = WaitCause("rate_limit", "limits the rate of calls", "Wait, or raise the limit at the provider.")
BUSY = WaitCause("busy", "is busy with other calls", "Wait, or let its server answer more calls at once.")
EVENT = WaitCause(
    "event", "failed on this event alone", "Wait: it is tried a few more times, and is then a dead letter."
)

_CAUSES = [it for it in list(globals().values()) if isinstance(it, WaitCause)]


def cause_of_waiting(reason: str) -> WaitCause:
    """Return the cause that a waiting job's stored reason stands for."""
    if reason.startswith(WAITS_FOR_BUDGET):
        return BUDGET
    return next((it for it in _CAUSES if reason.startswith(it.reason)), DOWN)


class ModelDown(Exception):
    """A call cannot be answered just now. Try it again after `seconds`."""

    def __init__(self, cause: WaitCause, detail: str = "", *, seconds: float, is_lasting: bool = False) -> None:
        super().__init__(f"{cause.reason} ({detail})" if detail else cause.reason)
        self.cause, self.detail, self.seconds = cause, detail, seconds
        self.is_lasting = is_lasting or cause.needs_operator

    @property
    def summary(self) -> str:
        """The cause and any HTTP status, without the provider's own words, which may quote the prompt."""
        status = re.match(r"it answered \d{3}", self.detail)
        return f"{self.cause.reason} ({status[0]})" if status else self.cause.reason


class RequestRejected(Exception):
    """The model will not answer this very request, so sending it again would not help."""
