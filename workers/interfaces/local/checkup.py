"""What `hotwash doctor` looks at."""

import os
from collections.abc import Callable, Iterator
from typing import Any

from pydantic import BaseModel

from hotwash.api import Api
from hotwash.discovery import locate
from hotwash.errors import HotwashError
from workers.admin.responses import Status
from workers.interfaces.local.model_checkup import check_language_model
from workers.interfaces.local.schedule_checkup import schedule_problem
from workers.interfaces.local.server_checks import check_database, check_redis
from workers.interfaces.local.verdicts import Level, Verdict
from workers.judgement.embeddings import embedding_model
from workers.judgement.entailment import entailment_model
from workers.judgement.local_model import LocalModel
from workers.judgement.model_files import PINNED_REVISIONS
from workers.settings import Settings, read_settings
from workers.wording import counted


class CheckupResult(BaseModel):
    name: str
    status: Level
    detail: str


def run_checks(*, namespace: str | None) -> Iterator[CheckupResult]:
    try:
        settings = read_settings()
    except HotwashError as error:
        yield CheckupResult(name="settings", status="failure", detail=str(error))
        return
    checks: dict[str, Callable[[Settings], Verdict]] = {
        "home": _home,
        "database": check_database,
        "redis": check_redis,
        "embeddings": _embeddings,
        "entailment": _entailment,
        "language model": check_language_model,
        "service": lambda _: _service(namespace or settings.namespace),
    }
    for name, check in checks.items():
        try:
            status, detail = check(settings)
        except HotwashError as error:
            status, detail = "failure", str(error)
        yield CheckupResult(name=name, status=status, detail=detail)


def _home(settings: Settings) -> Verdict:
    existing = next(path for path in (settings.home, *settings.home.parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        return "failure", f"{existing} is not a folder that can be written to. Set HOTWASH_HOME."
    return "ok", str(settings.home)


def _embeddings(settings: Settings) -> Verdict:
    return _local_model(embedding_model(settings.embedding_model), load=True, without="recall works on words alone")


def _entailment(settings: Settings) -> Verdict:
    model = entailment_model(settings.entailment_model)
    # It takes seconds to load, and the checksums of a pinned one say enough.
    return _local_model(model, load=model.source not in PINNED_REVISIONS, without="duplicate lessons are not merged")


def _local_model(model: LocalModel[Any], *, load: bool, without: str) -> Verdict:
    if model.is_intact() and (not load or model.get(may_download=False)):
        return "ok", model.source
    return "failure" if model.is_damaged else "warning", f"{without}: {model.problem}"


def _service(namespace: str | None) -> Verdict:
    address = locate()
    if not address.url:
        return "warning", "Hotwash is not running. Start it with `hotwash start`."
    api = Api(address, timeout=10)
    status = Status.model_validate(api.get("/v1/status", namespace=namespace))
    if status.redis_problem:
        return "failure", f"{address.url} answers, but its {status.redis_problem}"
    if status.unread is None:
        return "failure", f"{address.url} answers, but cannot reach its Redis"
    if stuck := next((it for it in status.llm.waiting if it.is_trouble), None):
        return "warning", f"{address.url} has {stuck.description}"
    if status.messages.dead:
        return "warning", f"{address.url} has {counted(status.messages.dead, 'dead letter')}. See `hotwash dead list`."
    if problem := schedule_problem(api, namespace):
        return "warning", problem
    return (
        "ok",
        f"{address.url}, with {counted(status.messages.done, 'message')} done and {status.messages.pending:,} pending",
    )
