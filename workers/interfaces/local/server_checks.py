"""What `hotwash doctor` says of the database and of Redis."""

from pathlib import Path
from typing import Any

from sqlalchemy.exc import SQLAlchemyError

from hotwash.discovery import read_service_file
from hotwash.redaction import redact
from workers.admin.unfinished import all_unfinished
from workers.delivery.broker import tls_options
from workers.delivery.redis_fitness import inspect_redis, require_tls_files
from workers.errors import describe_error
from workers.interfaces.local.append_only import find_torn_end, reminder_of_copies
from workers.interfaces.local.home import REDIS_FOLDER
from workers.interfaces.local.probes import redis_answers
from workers.interfaces.local.redis_server import find_redis_program
from workers.interfaces.local.verdicts import Verdict
from workers.settings import Settings
from workers.store.engine import database_url, is_pooled
from workers.store.fitness import encoding_problem
from workers.store.migrate import REVISIONS, usable_revision
from workers.store.transactions import Store


def check_database(settings: Settings) -> Verdict:
    """Check that the database answers, and has Hotwash's tables or can take them. It changes nothing."""
    url = database_url(settings)
    store = Store(url)
    if url.get_backend_name() == "sqlite" and not Path(str(url.database)).exists():
        return "ok", f"{store.description}; `hotwash start` will create it"
    try:
        with store.read() as connection:
            revision, encoding = usable_revision(connection), encoding_problem(connection)
            route = ", through a connection pooler" if is_pooled(connection) else ""
            unfinished = all_unfinished(connection) if revision == REVISIONS[-1] else []
    except SQLAlchemyError as error:
        return "failure", f"{store.description} cannot be used ({describe_error(error)}). Check HOTWASH_DATABASE_URL."
    finally:
        store.engine.dispose()
    if revision != REVISIONS[-1]:
        return "warning", f"{store.description} needs `hotwash migrate`, which `hotwash start` also does"
    if unfinished:
        return "warning", " ".join(it.detail for it in unfinished)
    if encoding:
        return "warning", f"{encoding} `hotwash export` and `import` move the data."
    return "ok", f"{store.description}, schema {revision}{route}"


def check_redis(settings: Settings) -> Verdict:
    """Check the configured Redis, or else the private one: its server if that runs, and its files if not."""
    if settings.redis_url:
        require_tls_files(settings.redis_url)
        return _verdict_on_server(settings.redis_url, inspect_redis(settings.redis_url))
    folder, url = settings.home / REDIS_FOLDER, read_service_file(settings.home).get("redis_url")
    if url and redis_answers(url)():
        finding = _verdict_on_server(url, inspect_redis(url))
    elif torn := find_torn_end(folder):
        return "warning", f"{torn.path} ends in an incomplete write. `hotwash start` will keep a copy, and cut that."
    elif url:
        return "failure", f"{redact(url)} is not answering. Run `hotwash start`."
    else:
        finding = "ok", f"`hotwash start` will run {find_redis_program()}"
    reminder = reminder_of_copies(folder)
    return ("warning", reminder) if reminder and finding[0] == "ok" else finding


def _verdict_on_server(url: str, info: dict[str, Any]) -> Verdict:
    where, tls = redact(url), tls_options(url)
    if tls and (tls["ssl_cert_reqs"] == "none" or not tls["ssl_check_hostname"]):
        return "warning", (
            f"{where} does not check who answers, so the password goes to anyone who does. "
            "Drop `ssl_cert_reqs` and `ssl_check_hostname`, and name a private CA with `ssl_ca_certs=FILE`."
        )
    if not info:
        return "warning", f"{where} answers, but does not show its settings"
    if not info.get("aof_enabled"):
        return "warning", f"{where} has no append-only file, so a restart loses unread messages. Set `appendonly yes`."
    if info.get("maxmemory_policy") != "noeviction":
        return "warning", f"{where} may evict unread messages. Set `maxmemory-policy noeviction`."
    return "ok", f"{where}, version {info['redis_version']}, append-only file on"
