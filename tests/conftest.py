import gc
import os
import shutil
from collections import defaultdict

import pytest
from anyio.from_thread import start_blocking_portal
from hypothesis import HealthCheck, settings

from hotwash import HotwashError
from tests.support.bench import BENCH_SETTINGS, Bench
from tests.support.database import ReusedDatabase
from tests.support.scripted_model import ScriptedModel
from tests.support.servers import PostgresServer, RedisServer, folder_in_memory, postgresql_folder, serving
from tests.support.site import Site
from workers.delivery.backend import Backend
from workers.judgement.embeddings import embedding_model
from workers.judgement.entailment import entailment_model
from workers.settings import Settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=200, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
gc.set_threshold(50_000, 20, 100)  # With this many modules loaded, collections take a tenth of the time.


def unavailable(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(autouse=True)
def _own_home(monkeypatch, tmp_path):
    """No test may find a real service of the person who runs it."""
    for name in [name for name in os.environ if name.startswith(("HOTWASH_", "CLAUDE_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOTWASH_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def program():
    return lambda name: shutil.which(name) or unavailable(f"{name} is not installed")


def downloaded(model):
    try:
        model.is_on_disk() or model.download(show_progress=False)
    except HotwashError as error:
        unavailable(str(error))
    return model.source


@pytest.fixture(scope="session")
def embeddings():
    """The default embedding model's name, once it is downloaded."""
    return downloaded(embedding_model(Settings.model_fields["embedding_model"].default))


@pytest.fixture(scope="session")
def entailment():
    return downloaded(entailment_model(Settings.model_fields["entailment_model"].default))


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory):
    server = RedisServer(tmp_path_factory.mktemp("redis"))
    yield server
    server.stop()


@pytest.fixture(scope="session")
def postgres():
    if not postgresql_folder():
        unavailable("PostgreSQL is not installed")
    server = PostgresServer(durable=False, parent=folder_in_memory())
    yield server
    server.stop()


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    """An empty database of each kind. None is the default, SQLite."""
    return request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else None


@pytest.fixture(scope="session")
def _databases():
    return {}


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, _databases, tmp_path_factory):
    """A migrated, empty database of each kind."""
    if (kind := request.param) not in _databases:
        is_sqlite = kind == "sqlite"
        file = tmp_path_factory.mktemp("database") / "hotwash.db"
        url = f"sqlite:///{file}" if is_sqlite else request.getfixturevalue("postgres").new_database()
        _databases[kind] = ReusedDatabase(url)
    _databases[kind].empty()
    return _databases[kind]


@pytest.fixture(scope="session")
def _event_loop():
    """Otherwise each request starts a loop and threads of its own."""
    with start_blocking_portal() as portal:
        yield portal


@pytest.fixture
def make_bench(database, redis_server, tmp_path, monkeypatch, _event_loop):
    """Benches that share one database. They have no models unless the test names them."""
    opened = []
    redis_server.client.flushall()
    monkeypatch.setattr("workers.store.transactions.open_engine", lambda _: database.store.engine)

    def make(**overrides):
        where = {"home": tmp_path, "database_url": database.url, "redis_url": redis_server.url}
        backend = Backend.open(Settings(**BENCH_SETTINGS | where | overrides))
        opened.append(backend)
        bench = Bench(backend)
        bench.http.portal = _event_loop
        return bench

    yield make
    for backend in opened:
        backend.redis.close()


@pytest.fixture
def bench(make_bench):
    return make_bench()


@pytest.fixture
def served(bench):
    """The URL of the bench's API, on a real socket."""
    with serving(bench.serve) as url:
        yield url


@pytest.fixture
def model(monkeypatch, tmp_path):
    # It speaks plain HTTP, and each client would take longer to load this machine's certificates than to ask.
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
    server = ScriptedModel()
    yield server
    server.stop()


@pytest.fixture
def make_site():
    sites = []
    yield lambda **pages: sites.append(Site(pages)) or sites[-1]
    for site in sites:
        site.stop()


def _with_databases_in_turn(items):
    """Keep each case of a `databases_in_turn` test on one database: PostgreSQL, then SQLite, and so on."""
    cases, spare = defaultdict(list), set()
    for item in items:
        if item.get_closest_marker("databases_in_turn"):
            cases[item.function, item.callspec.params["database"]].append(item)
    for (test, kind), of_this_kind in cases.items():
        if kind == "sqlite":
            twins = zip(of_this_kind, cases.get((test, "postgresql"), ()), strict=False)
            spare |= {pair[number % 2] for number, pair in enumerate(twins)}
    return [item for item in items if item not in spare]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    items[:] = _with_databases_in_turn(items)
    for item in items:
        if "acceptance" in item.path.parts:  # Each runs a whole service, and two at once would starve a small machine.
            item.add_marker(pytest.mark.xdist_group("acceptance"))
        elif {"model", "entailment"} & set(item.fixturenames):  # Their libraries take seconds to load in each process.
            item.add_marker(pytest.mark.xdist_group("models"))
