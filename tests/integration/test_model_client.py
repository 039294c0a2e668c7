"""The client for the language model by itself, against scripted servers that follow each provider's rules."""

import json
import threading
from urllib.parse import urlsplit

import pytest

from tests.support.scripted_model import Failure, FullReply, ScriptedModel
from workers.interfaces.local.model_checkup import check_language_model
from workers.judgement.llm import causes
from workers.judgement.llm.causes import ModelDown, RequestRejected
from workers.judgement.llm.client import LanguageModel, Request
from workers.judgement.llm.providers import find_endpoint
from workers.judgement.llm.window import FIRST_LIMIT
from workers.judgement.prompting import Prompt, as_json, object_schema
from workers.settings import Settings

OK = '{"ok": true}'
SCHEMA = object_schema({"ok": {"type": "boolean"}})
PROMPT = Prompt("Judge this. " * 300, as_json({"title": "Deploy"}), SCHEMA)
LONG = Prompt(PROMPT.instructions, as_json({"title": "Deploy", "trace": f"FIRST {'step ' * 6000}LAST"}), SCHEMA)


@pytest.fixture
def settings(model, tmp_path):
    model.says(OK)
    return lambda **overrides: Settings(home=tmp_path, **{**model.settings, **overrides})


def rejection(message):
    return Failure(400, body={"error": {"message": message}})


def tokens_in(request):
    return sum(len(it["content"]) for it in request["messages"]) // 4


def vllm(context):
    def script(request):
        asked = tokens_in(request) + (request.get("max_tokens") or request["max_completion_tokens"])
        said = f"This model's maximum context length is {context} tokens. However, you requested {asked} tokens."
        return rejection(said) if asked > context else FullReply(OK, read=tokens_in(request))

    return script


@pytest.mark.parametrize(
    ("llm", "given", "path", "limit", "bound"),
    [
        ("openai:gpt-4o", "/v1", "/v1/chat/completions", "max_completion_tokens", "json_schema"),
        ("ollama:qwen3:8b", "", "/v1/chat/completions", "max_tokens", "json_schema"),
        ("llamacpp:any", "/v1/", "/v1/chat/completions", "max_tokens", "json_schema"),
        ("openrouter:openai/gpt-4o", "/api/v1", "/api/v1/chat/completions", "max_tokens", "json_schema"),
        ("deepseek:deepseek-chat", "", "/chat/completions", "max_tokens", "json_object"),
        ("gemini:gemini-2.5-flash", "/openai/", "/openai/chat/completions", "max_completion_tokens", "json_schema"),
        ("anthropic:claude-haiku-4-5", "/v1", "/v1/messages", "max_tokens", None),
        ("azure:gpt-4o", "", "/openai/v1/chat/completions", "max_completion_tokens", "json_schema"),
        (
            "openai:gpt-4o",
            "/openai/deployments/d/chat/completions?api-version=2024-10-21",
            "/openai/deployments/d/chat/completions?api-version=2024-10-21",
            "max_completion_tokens",
            "json_schema",
        ),
    ],
)
def test_each_provider_is_asked_by_its_own_rules(settings, model, llm, given, path, limit, bound):
    url = model.settings["llm_base_url"].removesuffix("/v1") + given
    assert (
        LanguageModel(settings(llm=llm, llm_base_url=url, llm_api_key="k", llm_reply_tokens=999)).request(PROMPT) == OK
    )
    [request] = model.requests
    assert (model.paths, request.get(limit), request.get("response_format", {}).get("type")) == ([path], 999, bound)
    assert model.headers[0]["api-key"] == ("k" if "/openai/" in path and "gemini" not in llm else None)


@pytest.mark.parametrize(
    ("url", "provider"),
    [
        ("http://gpu-box:11434/v1", "ollama"),
        ("https://openrouter.ai/api/v1", "openrouter"),
        ("https://api.deepseek.com/v1", "deepseek"),
        ("https://generativelanguage.googleapis.com/v1beta/openai/", "gemini"),
        ("https://shop.openai.azure.com", "azure"),
        ("https://llm.example.org/v1", "openai"),
    ],
)
def test_a_provider_is_known_by_its_address(tmp_path, url, provider):
    assert find_endpoint(Settings(home=tmp_path, llm="openai:m", llm_base_url=url)).provider == provider


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_model_on_loopback_is_asked_past_the_proxy(settings, model, provider, monkeypatch):
    proxy = ScriptedModel()
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, proxy.settings["llm_base_url"].removesuffix("/v1"))
    try:
        LanguageModel(settings(llm=f"{provider}:scripted")).request(PROMPT)
        # The proxy answers this one itself, so the name is never looked up.
        LanguageModel(settings(llm=f"{provider}:scripted", llm_base_url="http://model.invalid/v1")).request(PROMPT)
    finally:
        proxy.stop()
    assert (len(model.requests), [urlsplit(it).hostname for it in proxy.paths]) == (1, ["model.invalid"])


@pytest.mark.parametrize(("message", "calls"), [("response_format json_schema is unsupported", 3), ("Bad request", 4)])
def test_a_server_that_takes_no_schema_is_asked_without_one(settings, model, message, calls):
    model.script = lambda request: rejection(message) if "response_format" in request else OK
    client = LanguageModel(settings())
    assert ([client.request(PROMPT) for _ in range(2)], len(model.requests)) == ([OK, OK], calls)


def test_a_400_about_something_else_does_not_drop_the_schema(settings, model):
    model.says(rejection("Something went wrong."), OK)
    client = LanguageModel(settings())
    assert [client.request(PROMPT) for _ in range(2)] == [OK, OK]
    assert all("response_format" in it for it in model.requests)


def test_a_reply_that_reasoning_cut_gets_more_room_once_and_for_all(settings, model):
    thinking = FullReply("", "length", written=4096, beside_the_text={"reasoning_content": "Let me think."})
    model.script = lambda request: thinking if request["max_completion_tokens"] <= 4096 else OK
    client = LanguageModel(settings())
    assert [client.request(PROMPT) for _ in range(2)] == [OK, OK]
    assert [it["max_completion_tokens"] for it in model.requests] == [4096, 16_384, 16_384]


@pytest.mark.parametrize(
    ("said", "problem"),
    [(FullReply("{", "max_tokens", written=4096), "was cut"), (FullReply("", "refusal"), "content filter")],
)
def test_anthropics_cut_replies_and_refusals_are_paid_once(settings, model, said, problem):
    model.says(said)
    [(reply, usage)] = LanguageModel(settings(llm="anthropic:scripted")).request_all([Request(PROMPT)])
    assert (type(reply), problem in str(reply), usage.calls, len(model.requests)) == (RequestRejected, True, 1, 1)


def test_a_prompt_is_cut_to_the_context_that_vllm_names(settings, model):
    model.script = vllm(4096)
    client = LanguageModel(settings(llm="vllm:scripted"))
    assert ([client.request(it) for it in (PROMPT, LONG)], len(model.requests)) == ([OK, OK], 3)
    instructions, data = (it["content"] for it in model.requests[-1]["messages"])
    words = json.loads(data)["trace"].split()
    assert (instructions, words[0], "[…]" in words, words[-1]) == (LONG.instructions, "FIRST", True, "LAST")
    with pytest.raises(RequestRejected, match="context of 4,096 tokens"):
        client.request(Prompt(LONG.instructions, LONG.data, SCHEMA, may_be_cut=False))


def test_a_context_with_no_room_for_any_event_waits_for_the_operator(settings, model):
    model.script = vllm(1024)
    with pytest.raises(ModelDown, match="1,024 tokens leave no room") as raised:
        LanguageModel(settings(llm="vllm:scripted")).request(PROMPT)
    assert raised.value.cause is causes.CONTEXT


@pytest.mark.parametrize("loaded", [{"models": [{"name": "scripted:latest", "context_length": 4096}]}, Failure(404)])
def test_a_reply_to_a_prompt_that_ollama_cut_is_not_used(settings, model, loaded):
    model.loaded = loaded
    model.script = lambda it: (
        FullReply("from a part", read=4096) if tokens_in(it) > 4096 else FullReply(OK, read=tokens_in(it))
    )
    client = LanguageModel(settings(llm="ollama:scripted"))
    assert ([client.request(LONG) for _ in range(2)], len(model.requests)) == ([OK, OK], 3)


@pytest.mark.parametrize(
    ("script", "verdict", "words"),
    [
        (lambda _: OK, "ok", "answers"),
        (lambda _: "Hello!", "warning", "not with the JSON"),
        (lambda _: FullReply("", "length", written=16_384), "failure", "Raise HOTWASH_LLM_REPLY_TOKENS"),
        (lambda _: FullReply("", "content_filter"), "failure", "content filter"),
        (lambda _: Failure(500), "failure", "Start its server"),
        (lambda _: Failure(429), "warning", "raise the limit"),
        (vllm(4096), "warning", "4,096 tokens, so long events are cut to fit. Give it 16,384"),
        (vllm(2048), "failure", "too small"),
    ],
)
def test_doctor_says_what_the_model_does(settings, model, script, verdict, words):
    model.script = script
    found, said = check_language_model(settings())
    assert (found, words in said) == (verdict, True), said


def test_a_key_that_the_server_quotes_is_masked(settings, model):
    model.says(Failure(401, body={"error": {"message": "Incorrect key: plain-old-words."}}))
    assert "Incorrect key: [REDACTED]" in check_language_model(settings(llm_api_key="plain-old-words"))[1]


def test_calls_start_few_and_one_round_of_quick_replies_opens_the_whole_limit(settings, model):
    rounds = [threading.Barrier(FIRST_LIMIT, timeout=20), threading.Barrier(24, timeout=20)]
    lock, seen = threading.Lock(), []

    def script(_):
        with lock:
            seen.append(len(model.requests))
            is_first = len(seen) <= FIRST_LIMIT
        rounds[not is_first].wait()
        return OK

    model.script = script
    outcomes = LanguageModel(settings(llm_concurrency=24)).request_all([Request(PROMPT)] * (FIRST_LIMIT + 24))
    assert ({it.reply for it in outcomes}, max(seen[:FIRST_LIMIT])) == ({OK}, FIRST_LIMIT)


def test_a_new_keys_rate_limit_costs_few_calls(settings, model):
    model.says(Failure(429, {"Retry-After": "600"}))
    outcomes = LanguageModel(settings()).request_all([Request(PROMPT)] * 64)
    assert ({it.reply.cause for it in outcomes}, len(model.requests)) == ({causes.RATE_LIMIT}, FIRST_LIMIT)
