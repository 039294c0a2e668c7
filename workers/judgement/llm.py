"""Requests to the language model, through pydantic-ai. Threads share one client, on one event loop."""

import asyncio
import importlib.util
import os
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from hotwash.errors import HotwashError
from workers.errors import describe_error
from workers.settings import Settings

MAX_REPLY_TOKENS = 4096
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 1.0, 15.0
_LONGEST_RETRY_AFTER_SECONDS = 3600
# The request itself is at fault. Any other status, a wrong key included, is mended outside the job.
_REJECTED = (400, 413, 422)
_LOCAL_SERVERS = {
    "ollama": "http://127.0.0.1:11434/v1",
    "vllm": "http://127.0.0.1:8000/v1",
    "llamacpp": "http://127.0.0.1:8080/v1",
}


class ModelDown(Exception):
    """The language model cannot be used just now. Try again after `seconds`."""

    def __init__(self, reason: str, *, seconds: float) -> None:
        super().__init__(reason)
        self.seconds = seconds


class RequestRejected(Exception):
    """The server refused this very request, so sending it again would not help."""


class Request(NamedTuple):
    """A conversation to send, with the JSON Schema that its reply should follow."""

    instructions: str
    turns: Sequence[str]
    """They alternate between us and the model."""
    schema: dict[str, Any]


@dataclass(frozen=True)
class Reply:
    """What the model said, and the tokens that its server counted."""

    text: str
    input_tokens: int
    output_tokens: int


def require_llm_extra(settings: Settings) -> None:
    """Raise where a language model is configured, but the libraries for it are not installed."""
    if settings.llm and importlib.util.find_spec("pydantic_ai") is None:
        raise HotwashError("HOTWASH_LLM is set, which needs Hotwash's `llm` extra. Install that, or unset it.")


class LanguageModel:
    """A client for the configured model, which backs off while that is down. Threads may share it."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._provider, _, self._name = str(settings.llm).partition(":")
        self._lock = threading.Lock()
        self._client: tuple[Any, asyncio.AbstractEventLoop] | None = None
        self._takes_a_schema = self._provider != "anthropic"
        self._paused_until, self._pause, self._problem = 0.0, 0.0, ""

    def check_is_up(self) -> None:
        """Raise `ModelDown` where the client cannot be built, or the pause after an outage is not over."""
        self._connect()
        if (seconds := self._paused_until - time.monotonic()) > 0:
            raise ModelDown(self._problem, seconds=seconds)

    def request(self, instructions: str, turns: Sequence[str], schema: dict[str, Any]) -> Reply:
        """Send one request and return its reply, or raise `ModelDown` or `RequestRejected`."""
        [reply] = self.request_all([Request(instructions, turns, schema)])
        if isinstance(reply, Exception):
            raise reply
        return reply

    def request_all(self, requests: Sequence[Request]) -> list[Reply | ModelDown | RequestRejected]:
        """Send the requests all at once, and return the reply or the error of each, in order."""
        model, loop = self._connect()

        async def gather() -> list[Any]:
            return await asyncio.gather(*(self._request(model, it) for it in requests), return_exceptions=True)

        return asyncio.run_coroutine_threadsafe(gather(), loop).result()

    async def _request(self, model: Any, request: Request) -> Reply:
        """Send a request with its schema, or without where the server rejects that.

        Once that has worked, later requests leave the schema out.
        """
        if self._takes_a_schema:
            with suppress(RequestRejected):
                return await self._send(model, *request)
        reply = await self._send(model, request.instructions, request.turns, None)
        self._takes_a_schema = False
        return reply

    async def _send(self, model: Any, instructions: str, turns: Sequence[str], schema: dict[str, Any] | None) -> Reply:
        from pydantic_ai import messages
        from pydantic_ai.direct import model_request
        from pydantic_ai.exceptions import ModelHTTPError

        conversation: list[Any] = [
            messages.ModelResponse([messages.TextPart(turn)])
            if number % 2
            else messages.ModelRequest([messages.UserPromptPart(turn)])
            for number, turn in enumerate(turns)
        ]
        conversation[0].parts = [messages.SystemPromptPart(instructions), *conversation[0].parts]
        timeout = self._settings.llm_timeout_seconds
        options: Any = {"max_tokens": MAX_REPLY_TOKENS, "timeout": timeout}
        if schema:
            bound = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
            options["extra_body"] = {"response_format": bound}
        try:
            # The client's own time-out is for each read, which a server that trickles never reaches.
            async with asyncio.timeout(timeout):
                response = await model_request(model, conversation, model_settings=options, instrument=False)
        except ModelHTTPError as error:
            problem = f"it answered {error.status_code}: {str(error.body)[:200]}"
            if error.status_code in _REJECTED:
                raise RequestRejected(problem) from None
            raise self._go_down(problem, error.retry_after) from None
        except Exception as error:  # No connection, no answer in time, or a body that no such API sends.
            raise self._go_down(describe_error(error), None) from None
        self._pause = 0
        return Reply(response.text or "", response.usage.input_tokens, response.usage.output_tokens)

    def _go_down(self, problem: str, retry_after: float | None) -> ModelDown:
        """Begin or lengthen the pause after an outage, and return the error to raise."""
        with self._lock:
            now = time.monotonic()
            if now >= self._paused_until:  # Calls that were in flight together are one step of the back-off.
                self._pause = min(2 * self._pause or _FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS)
            seconds = max(self._pause, min(retry_after or 0, _LONGEST_RETRY_AFTER_SECONDS))
            self._paused_until, self._problem = max(self._paused_until, now + seconds), problem
        return ModelDown(problem, seconds=seconds)

    def _connect(self) -> tuple[Any, asyncio.AbstractEventLoop]:
        with self._lock:
            if self._client is None:
                try:
                    require_llm_extra(self._settings)
                    model = self._build()
                except Exception as error:
                    raise ModelDown(describe_error(error), seconds=60) from None
                loop = asyncio.new_event_loop()
                threading.Thread(target=loop.run_forever, name="language-model", daemon=True).start()
                self._client = model, loop
            return self._client

    def _build(self) -> Any:
        """Make the pydantic-ai model for the configured provider.

        The libraries' own retries are off: a job that waits holds no thread, and survives a restart.
        """
        base_url = self._settings.llm_base_url or _LOCAL_SERVERS.get(self._provider)
        # A provider's own key goes only to that provider.
        key = self._settings.llm_api_key or (
            "none" if base_url else os.environ.get(f"{self._provider.upper()}_API_KEY")
        )
        if not key:
            raise HotwashError("there is no key; set HOTWASH_LLM_API_KEY")
        if self._provider == "anthropic":
            from anthropic import AsyncAnthropic
            from pydantic_ai.models.anthropic import AnthropicModel
            from pydantic_ai.providers.anthropic import AnthropicProvider

            root = base_url and base_url.rstrip("/").removesuffix("/v1")
            client = AsyncAnthropic(api_key=key, base_url=root, max_retries=0)
            return AnthropicModel(self._name, provider=AnthropicProvider(anthropic_client=client))
        from openai import AsyncOpenAI
        from pydantic_ai.models.openai import OpenAIChatModel
        from pydantic_ai.providers.openai import OpenAIProvider

        provider = OpenAIProvider(openai_client=AsyncOpenAI(api_key=key, base_url=base_url, max_retries=0))
        return OpenAIChatModel(self._name, provider=provider)


language_model = cache(LanguageModel)
