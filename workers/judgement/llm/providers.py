"""Build the pydantic-ai model that the settings name, with its provider's own profile."""

import importlib.util
import os
from contextlib import suppress
from ipaddress import ip_address
from ssl import SSLContext
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

from hotwash.errors import HotwashError
from workers.settings import Settings

_LOCAL_SERVERS = {
    "ollama": "http://127.0.0.1:11434/v1",
    "vllm": "http://127.0.0.1:8000/v1",
    "llamacpp": "http://127.0.0.1:8080/v1",
}
_HOSTED = {
    "openrouter": "https://openrouter.ai/api/v1",
    "deepseek": "https://api.deepseek.com",
    "gemini": "https://generativelanguage.googleapis.com/v1beta/openai",
}
_OLLAMA_PORT = 11434


class NoKey(HotwashError):
    """A hosted provider is configured, but no key for it."""


class Endpoint(NamedTuple):
    """Where the model is, and whose rules it follows."""

    provider: str
    name: str
    url: str | None
    """With no query. None leaves it to the provider's library."""
    query: dict[str, str]
    key: str


def require_llm_extra(settings: Settings) -> None:
    """Raise where a language model is configured, but the libraries for it are not installed."""
    if settings.llm and importlib.util.find_spec("pydantic_ai") is None:
        raise HotwashError("HOTWASH_LLM is set, which needs Hotwash's `llm` extra. Install that, or unset it.")


def find_endpoint(settings: Settings) -> Endpoint:
    """Work out the provider, address and key from the settings, or raise for what is missing."""
    provider, _, name = str(settings.llm).partition(":")
    given = settings.llm_base_url or _LOCAL_SERVERS.get(provider)
    if provider == "azure" and not given:
        raise HotwashError("Azure needs its endpoint in HOTWASH_LLM_BASE_URL")
    # A provider's own key goes only to that provider.
    key = settings.llm_api_key or ("none" if given else os.environ.get(f"{provider.upper()}_API_KEY"))
    if not key:
        raise NoKey(f"neither HOTWASH_LLM_API_KEY nor {provider.upper()}_API_KEY is set")
    if not given:
        return Endpoint(provider, name, _HOSTED.get(provider), {}, key)
    parts = urlsplit(given)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise HotwashError("HOTWASH_LLM_BASE_URL must begin with http:// or https://, and name a host")
    query, path = dict(parse_qsl(parts.query)), parts.path.rstrip("/").removesuffix("/chat/completions")
    if provider == "openai":
        provider = _provider_at(parts.hostname, parts.port, query)
    if provider == "anthropic":
        path = path.removesuffix("/v1")
    elif provider == "azure" and not path:
        path = f"/openai/deployments/{name}" if "api-version" in query else "/openai/v1"
    elif provider in _LOCAL_SERVERS:
        path = path or "/v1"
    return Endpoint(provider, name, f"{parts.scheme}://{parts.netloc}{path}", query, key)


def _provider_at(host: str, port: int | None, query: dict[str, str]) -> str:
    """Recognise a provider by its address, as `openai:` with a base URL is also a way to name any of them."""
    if "api-version" in query or host.endswith((".openai.azure.com", ".services.ai.azure.com")):
        return "azure"
    hosted = (name for name, url in _HOSTED.items() if urlsplit(url).hostname == host)
    return next(hosted, "ollama" if port == _OLLAMA_PORT else "openai")


def is_on_this_machine(url: str) -> bool:
    """Whether a URL names loopback, which no proxy could reach for us."""
    host = (urlsplit(url).hostname or "").rstrip(".")
    with suppress(ValueError):
        address = ip_address(host)
        address = getattr(address, "ipv4_mapped", None) or address
        return address.is_loopback or address.is_unspecified
    return host == "localhost" or host.endswith(".localhost")


def build_model(endpoint: Endpoint, certificates: SSLContext) -> Any:
    """Make a pydantic-ai model for an endpoint, with connections of its own.

    The libraries' own retries are off: a job that waits holds no thread, and survives a restart.
    """
    import httpx2

    may_use_a_proxy = not (endpoint.url and is_on_this_machine(endpoint.url))
    options: dict[str, Any] = {
        "api_key": endpoint.key,
        "base_url": endpoint.url,
        "default_query": endpoint.query,
        "max_retries": 0,
        "http_client": httpx2.AsyncClient(verify=certificates, trust_env=may_use_a_proxy, follow_redirects=True),
    }
    if endpoint.provider == "anthropic":
        from anthropic import AsyncAnthropic
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        return AnthropicModel(endpoint.name, provider=AnthropicProvider(anthropic_client=AsyncAnthropic(**options)))
    from openai import AsyncOpenAI

    headers = {"api-key": endpoint.key} if endpoint.provider == "azure" else None
    return _chat_model(endpoint, AsyncOpenAI(**options, default_headers=headers))


def _chat_model(endpoint: Endpoint, client: Any) -> Any:
    from pydantic_ai.models import infer_model
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers import infer_provider_class

    # pydantic-ai keeps its rules for Gemini's OpenAI-compatible endpoint in OpenAI's provider, by the model's name.
    has_its_own = endpoint.provider not in ("openai", "llamacpp", "gemini")
    provider_class: Any = infer_provider_class(endpoint.provider if has_its_own else "openai")
    provider = provider_class(openai_client=client)
    if endpoint.provider in ("ollama", "openrouter"):
        return infer_model(f"{endpoint.provider}:{endpoint.name}", provider_factory=lambda _: provider)
    # Every version of llama.cpp reads `max_tokens`.
    profile: Any = {"openai_chat_supports_max_completion_tokens": False} if endpoint.provider == "llamacpp" else None
    return OpenAIChatModel(endpoint.name, provider=provider, profile=profile)


def response_format(endpoint: Endpoint, model: Any, schema: dict[str, Any]) -> dict[str, Any] | None:
    """Return the closest bound on a reply that the model's profile allows: the schema, any JSON, or none."""
    if endpoint.provider == "anthropic":  # Its schemas are limited to fewer optional fields than ours have.
        return None
    if model.profile.get("supports_json_schema_output"):
        return {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
    return {"type": "json_object"} if model.profile.get("supports_json_object_output") else None
