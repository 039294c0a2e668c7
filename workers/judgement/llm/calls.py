"""Single calls to the language model, through pydantic-ai."""

import asyncio
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from workers.judgement.budget import Usage
from workers.judgement.llm import fitting, providers
from workers.judgement.llm.failures import CallFailed
from workers.judgement.prompting import CHARACTERS_PER_TOKEN
from workers.settings import Settings


class ModelCall(NamedTuple):
    """A conversation as it is sent."""

    instructions: str
    turns: list[str]
    """They alternate between us and the model."""
    schema: dict[str, Any] | None
    reply_tokens: int

    @property
    def size(self) -> int:
        """The length of its text in bytes."""
        return fitting.size_of(self.instructions, *self.turns)


class Reply(NamedTuple):
    """What the model said, why it stopped, and the tokens that its server counted, or 0."""

    text: str
    finish_reason: str | None
    refusal: str | None
    has_reasoned: bool
    read: int
    written: int

    def cost(self, call: ModelCall) -> Usage:
        """Return what was paid. Where the server counts no tokens, an estimate stands in."""
        read = self.read or call.size // CHARACTERS_PER_TOKEN
        return Usage(calls=1, input_tokens=read, output_tokens=self.written or len(self.text) // CHARACTERS_PER_TOKEN)


class Caller:
    """Makes calls to the model that the settings name. It is used from one event loop."""

    def __init__(self, settings: Settings) -> None:
        providers.require_llm_extra(settings)
        import httpx2

        self._endpoint = providers.find_endpoint(settings)
        self._new_model = partial(providers.build_model, self._endpoint, httpx2.create_ssl_context())
        self._model = self._new_model()
        # Each call in flight has a client to itself, as a shared pool polls all of its connections twice in a call.
        self._idle_models = [self._model]
        self._timeout = settings.llm_timeout_seconds
        self.in_flight = 0

    @property
    def is_known_to_reason(self) -> bool:
        """Whether pydantic-ai knows the model as one that reasons before it replies."""
        return any(map(self._model.profile.get, ("thinking_always_enabled", "thinking_enabled_by_default")))

    @property
    def cuts_prompts_silently(self) -> bool:
        """Whether the server drops what does not fit its context, where others refuse the call."""
        return self._endpoint.provider == "ollama"

    async def send(self, call: ModelCall) -> Reply:
        """Make one call and return its reply, or raise `CallFailed`."""
        from pydantic_ai.direct import model_request

        options: Any = {"max_tokens": call.reply_tokens, "timeout": self._timeout}
        if call.schema and (bound := providers.response_format(self._endpoint, self._model, call.schema)):
            options["extra_body"] = {"response_format": bound}
        model = self._idle_models.pop() if self._idle_models else self._new_model()
        self.in_flight += 1
        try:
            # The client's own time-out is for each read, which a server that trickles never reaches.
            async with asyncio.timeout(self._timeout):
                response = await model_request(model, _messages(call), model_settings=options, instrument=False)
        except Exception as error:
            raise CallFailed(error, key=self._endpoint.key) from None
        finally:
            self.in_flight -= 1
            self._idle_models.append(model)
        return Reply(
            text=response.text or "",
            finish_reason=response.finish_reason,
            refusal=(response.provider_details or {}).get("refusal"),
            has_reasoned=bool(response.thinking or response.usage.details.get("reasoning_tokens")),
            read=max(response.usage.input_tokens, 0),
            written=max(response.usage.output_tokens, 0),
        )

    async def loaded_context(self) -> int | None:
        """Ask Ollama what context it gave the model that it has loaded. Returns None where it does not say."""
        name = self._endpoint.name.lower()
        with suppress(Exception):  # An older Ollama does not, and a gateway may not pass this route on.
            url = f"{str(self._endpoint.url).removesuffix('/v1')}/api/ps"
            loaded = await self._model.client.get(url, cast_to=object, options={"timeout": 5})
            ours = (it for it in loaded["models"] if it["name"].lower() in (name, f"{name}:latest"))
            return next((int(it["context_length"]) for it in ours), None)
        return None


def _messages(call: ModelCall) -> list[Any]:
    from pydantic_ai import messages

    conversation: list[Any] = [
        messages.ModelResponse([messages.TextPart(turn)])
        if number % 2
        else messages.ModelRequest([messages.UserPromptPart(turn)])
        for number, turn in enumerate(call.turns)
    ]
    conversation[0].parts = [messages.SystemPromptPart(call.instructions), *conversation[0].parts]
    return conversation
