"""Every setting of the service. `docs/settings.md` lists them for users."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from datetime import tzinfo
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Annotated, Literal
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationError, field_validator
from pydantic_core import ErrorDetails
from tzlocal import get_localzone

from hotwash import config
from hotwash.discovery import read_service_file
from hotwash.envelope import describe_errors
from hotwash.errors import HotwashError
from hotwash.experience import ProjectName
from hotwash.fields import Chance, Name, choice
from hotwash.redaction import MASK

Port = Annotated[int, Field(ge=1, le=65535)]
Days = Annotated[int, Field(ge=0, le=36_500)]
MAX_COUNT = 10**15  # Far more than any use, and within a database's integers.
MIN_TOKEN_LENGTH = 16
SQLITE_FILE = "hotwash.db"
LLM_PROVIDERS = ("openai", "anthropic", "ollama", "vllm", "llamacpp", "openrouter", "deepseek", "gemini", "azure")
# An IPv6 address and a glob may also open with a bracket.
_ARRAY = re.compile(r"""\[\s*["'\]]""")


def _folder_or_name(model: str) -> str:
    # Children run in another working folder.
    folder = config.absolute_path(model)
    return str(folder) if os.path.isdir(folder) or model.startswith((".", "~")) else model  # noqa: PTH112


def _provider_and_model(name: str) -> str:
    provider, _, model = name.partition(":")
    if provider.lower() not in LLM_PROVIDERS or not model:
        raise ValueError(f"must be provider:model, with a provider from {', '.join(LLM_PROVIDERS)}")
    return f"{provider.lower()}:{model}"


def _split(value: object) -> object:
    """Read a list from an environment variable: a JSON array, or items with spaces between them."""
    if not isinstance(value, str):
        return value
    if not _ARRAY.match(value):
        return [item for it in value.split() if (item := it.strip(","))]
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        raise ValueError('is not a JSON array, such as ["a", "b"]') from None


def _whole_if_it_exists(value: object) -> object:
    """Take a value as one path where that path exists. Split, "~/My Files" would name "~/My"."""
    return [value] if isinstance(value, str) and os.path.exists(os.path.expanduser(value)) else value  # noqa: PTH110, PTH111


def _known_zone(name: str) -> str:
    try:
        return str(ZoneInfo(name))
    except (KeyError, ValueError, OSError):
        if known := next((it for it in available_timezones() if it.lower() == name.lower()), None):
            return known
        raise ValueError("is not a time zone; use a name such as Europe/Berlin") from None


def _hosts(entries: tuple[str, ...]) -> tuple[str, ...]:
    hosts = tuple(host.lower() for entry in entries for host in entry.split(",") if host)
    if not all(re.fullmatch(r"(?:(?:\*\.)?[\w.-]+|\[[0-9a-f:.]+\])(?::\d+)?", host) for host in hosts):
        raise ValueError("takes host, host:port or *.domain, with no scheme or path")
    return hosts


def _absolute(paths: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(str(config.absolute_path(path)) for path in paths)


Listed = Annotated[tuple[str, ...], BeforeValidator(_split)]
Paths = Annotated[Listed, BeforeValidator(_whole_if_it_exists), AfterValidator(_absolute)]
ModelSource = Annotated[str, AfterValidator(_folder_or_name)]


class Settings(BaseModel, frozen=True):
    """The service's settings. Each field is also a `HOTWASH_*` variable, and a key of the settings file."""

    home: Path
    database_url: str | None = Field(default=None, repr=False)
    redis_url: str | None = Field(default=None, repr=False)
    url: str | None = None
    token: str | None = Field(default=None, repr=False)
    namespace: Name | None = None
    agent: Name | None = None
    project: ProjectName = None

    host: str = "127.0.0.1"
    port: Port = 8470
    flower_host: str = "127.0.0.1"
    flower_port: Port = 5555
    flower_url: Annotated[str, Field(pattern=r"^https?://[^/]")] | None = Field(default=None, repr=False)
    redis_port: Port = 8479

    embedding_model: ModelSource = "Xenova/all-MiniLM-L6-v2"
    entailment_model: ModelSource = "cross-encoder/nli-deberta-v3-xsmall"
    llm: Annotated[str, AfterValidator(_provider_and_model)] | None = None
    llm_base_url: str | None = Field(default=None, repr=False)
    llm_api_key: str | None = Field(default=None, repr=False)
    llm_daily_tokens: Annotated[int, Field(ge=1, le=MAX_COUNT)] = 1_000_000
    llm_concurrency: Annotated[int, Field(ge=1, le=256)] = 64
    llm_reply_tokens: Annotated[int, Field(ge=256, le=1_000_000)] | None = None
    llm_timeout_seconds: Annotated[float, Field(gt=0, le=240)] = 120

    holdout: Annotated[Chance, Field(le=0.5)] = 0
    watched_paths: Listed = (".claude/*", ".github/workflows/*", "prompts/*", "AGENTS.md", "CLAUDE.md")
    goals_per_day: Annotated[int, Field(ge=0, le=MAX_COUNT)] = 50
    goal_expiry_days: Annotated[int, Field(ge=1, le=36_500)] = 30
    notify_urls: Listed = Field(default=(), repr=False)
    briefing_tokens: Annotated[int, Field(ge=500, le=MAX_COUNT)] = 1000

    timezone: Annotated[str, AfterValidator(_known_zone)] | None = None
    settle_seconds: Annotated[float, Field(ge=0, le=86_400)] = 60
    reflect_days: Annotated[int, Field(ge=0, le=365)] = 1
    reflect_hour: Annotated[int, Field(ge=0, le=23)] = 9
    allowed_hosts: Annotated[Listed, AfterValidator(_hosts)] = ()
    allowed_roots: Paths = ()
    belief_workspaces: Paths = ()
    belief_research: Paths = ()
    search_url: Annotated[str, Field(pattern=r"^https?://[^/]")] | None = Field(default=None, repr=False)

    keep_jobs_days: Days = 30
    keep_traces_days: Days = 0
    keep_briefings_days: Days = 180

    learn_processes: Annotated[int, Field(ge=1, le=64)] = min(os.cpu_count() or 1, 2)
    max_in_flight: Annotated[int, Field(ge=1, le=MAX_COUNT)] = 8
    lease_seconds: Annotated[float, Field(ge=1, le=3600)] = 10
    idle_seconds: Annotated[float, Field(ge=0, le=MAX_COUNT)] = 300
    log_level: Annotated[Literal["debug", "info", "warning", "error"], choice("debug", "info", "warning", "error")] = (
        "warning"
    )
    log_format: Annotated[Literal["text", "json"], choice("text", "json")] = "text"
    heartbeat_file: Path | None = None

    @field_validator("*", mode="before")
    @classmethod
    def _is_usable(cls, value: object) -> object:
        if isinstance(value, bool):  # `keep_traces_days = true` would keep them for one day.
            raise ValueError("cannot be used, as no setting is true or false")
        if any(isinstance(it, str) and "\0" in it for it in (value if isinstance(value, list) else [value])):
            raise ValueError("must not hold a NUL character")
        return value

    @property
    def zone(self) -> tzinfo:
        """The configured time zone, or else the machine's."""
        return ZoneInfo(self.timezone) if self.timezone else get_localzone()

    def find_redis_url(self) -> str:
        """Return the configured Redis URL, or else that of the `hotwash up` in this home.

        So a process started by hand beside it uses that service's Redis. Raises where there is neither.
        """
        if url := self.redis_url or read_service_file(self.home).get("redis_url"):
            return str(url)
        raise HotwashError("No Redis is configured. Set HOTWASH_REDIS_URL, or run `hotwash start`, which has its own.")

    def operator_token(self) -> str:
        """Return `HOTWASH_TOKEN`, or raise where it is missing, too short or not printable ASCII."""
        token = self.token or ""
        if len(token) < MIN_TOKEN_LENGTH or not (token.isascii() and token.isprintable()):
            raise HotwashError(
                f"HOTWASH_TOKEN must be {MIN_TOKEN_LENGTH} or more ASCII characters. `openssl rand -hex 24` makes one."
            )
        return token

    def as_environment(self) -> dict[str, str]:
        """Return the settings that differ from their defaults as variables for a child process."""
        return as_variables(self.model_dump(mode="json", exclude_none=True, exclude_defaults=True))


def as_variables(values: Mapping[str, object]) -> dict[str, str]:
    """Write settings, as they are dumped for JSON, as `HOTWASH_*` variables."""
    return {
        f"{config.PREFIX}{name.upper()}": json.dumps(value) if isinstance(value, list) else str(value)
        for name, value in values.items()
    }


def read_settings() -> Settings:
    """Read the settings from files and from the environment, which wins.

    Raises for one that is wrong, without showing a secret's value.
    """
    from_files = config.from_files()
    for name in from_files.keys() - Settings.model_fields.keys():
        nearest = get_close_matches(name, list(Settings.model_fields), n=1, cutoff=0)[0]
        raise HotwashError(f"{config.FILE_NAME} has an unknown setting, {name!r}. Did you mean '{nearest}'?")
    values = from_files | config.from_environment()
    if not values.get("llm_base_url") and (server := _local_server_of(str(values.get("llm", "")))):
        values["llm_base_url"] = server
    try:
        return Settings.model_validate(values | {"home": config.home_of(values)})
    except ValidationError as error:
        problem = describe_errors([_without_secret(it) for it in error.errors()])
        raise HotwashError(f"A setting is wrong. {problem}. Check HOTWASH_* and {config.FILE_NAME}.") from None


def _local_server_of(llm: str) -> str | None:
    """Return the address that a variable such as `OLLAMA_BASE_URL` gives for this model's kind of local server."""
    provider = llm.partition(":")[0].upper()
    return os.environ.get(f"{provider}_BASE_URL", "").strip() if provider in ("OLLAMA", "VLLM", "LLAMACPP") else None


def _without_secret(error: ErrorDetails) -> ErrorDetails:
    return error if Settings.model_fields[str(error["loc"][0])].repr else {**error, "input": MASK}


def misspelt_variables() -> Iterator[str]:
    """Yield a warning for each unknown `HOTWASH_*` variable whose name is near a setting's.

    Others are passed over, as Kubernetes and scripts put theirs under the same prefix.
    """
    for name in sorted(config.from_environment().keys() - Settings.model_fields.keys()):
        for near in get_close_matches(name, list(Settings.model_fields), n=1, cutoff=0.75):
            yield f"{config.PREFIX}{name.upper()} has no effect. Did you mean {config.PREFIX}{near.upper()}?"


process_settings = cache(read_settings)
