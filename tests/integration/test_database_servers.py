"""Databases other than an empty one of Hotwash's own: pooled, shared, another role's, or too old."""

import sqlite3
import uuid
from contextlib import ExitStack, closing

import pytest
from sqlalchemy import inspect

from hotwash import HotwashError
from tests.support.bench import Bench, goal
from tests.support.servers import pgbouncer
from workers.delivery.backend import Backend
from workers.interfaces.local.server_checks import check_database
from workers.settings import Settings
from workers.store import engine
from workers.store.migrate import REVISIONS, migrate
from workers.store.transactions import Store

SHOW_SETTINGS = "SELECT current_setting('jit'), current_setting('idle_in_transaction_session_timeout')"


@pytest.fixture
def open_store():
    with ExitStack() as stores:

        def open_(url):
            store = Store(engine.database_url(Settings(home=".", database_url=url)))
            stores.callback(store.engine.dispose)
            return store

        yield open_


def run(url, *statements):
    """Run statements as another program would, and return the first row of the last."""
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        *_, last = [connection.execute(it) for it in statements]
        return last.description and last.fetchone()


def doctor_on(url):
    return check_database(Settings(home=".", database_url=url))


@pytest.fixture
def refusal(open_store):
    """Return what `migrate` says of a database that it refuses, having checked that `doctor` says the same."""

    def refusal_of(url):
        with pytest.raises(HotwashError) as by_migrate:
            migrate(open_store(url))
        with pytest.raises(HotwashError) as by_doctor:
            doctor_on(url)
        assert str(by_doctor.value) == str(by_migrate.value)
        return str(by_migrate.value)

    return refusal_of


def test_behind_pgbouncer_all_works_and_nothing_stays_in_the_session(program, postgres, redis_server, tmp_path):
    direct = postgres.new_database()
    with pgbouncer(program("pgbouncer"), postgres) as port, ExitStack() as opened:
        url = direct.replace(f":{postgres.port}/", f":{port}/")
        off = {"embedding_model": "off", "entailment_model": "off"}
        settings = Settings(home=tmp_path, database_url=url, redis_url=redis_server.url, token="t" * 20, **off)
        benches = [Bench(Backend.open(settings)) for _ in range(2)]
        for bench in benches:
            opened.callback(bench.store.engine.dispose)
            migrate(bench.store)
            for _ in range(7):  # The driver prepares a statement once it has run five times.
                bench.accept(goal("Warm the cache."))
            bench.work()
        assert [it["support"] for it in bench.recall("warm the cache")] == [14]
        for transaction in (bench.store.read, bench.store.snapshot, bench.store.write):
            with transaction() as connection:
                assert connection.exec_driver_sql(SHOW_SETTINGS).one() == ("off", "20s")
        assert run(url, SHOW_SETTINGS) == run(direct, SHOW_SETTINGS) != ("off", "20s")
        assert run(url, "SELECT count(*) FROM pg_prepared_statements") == (0,)
        assert ["pooler" in doctor_on(it)[1] for it in (url, direct)] == [True, False]


def test_a_foreign_table_in_postgresql_is_left_alone_and_a_schema_cures_it(postgres, refusal, open_store):
    url = postgres.new_database()
    run(url, "CREATE TABLE messages (body text)", "INSERT INTO messages VALUES ('theirs')")
    statement, option = "CREATE SCHEMA hotwash", "?options=-csearch_path%3Dhotwash"
    said = refusal(url)
    assert [it in said for it in ("tables: messages.", statement, option)] == [True] * 3
    assert inspect(open_store(url).engine).get_table_names() == ["messages"]
    run(url, statement)
    migrate(open_store(url + option))
    assert (doctor_on(url + option)[0], run(url, "SELECT body FROM public.messages")) == ("ok", ("theirs",))


def test_a_foreign_table_in_sqlite_leaves_the_file_as_it_was(tmp_path, refusal, open_store):
    with closing(sqlite3.connect(file := tmp_path / "theirs.db")) as theirs:
        theirs.execute("CREATE TABLE Messages (body text)")
        before = file.read_bytes()
        assert "tables: messages. Nothing was changed. Set HOTWASH_DATABASE_URL" in refusal(f"sqlite:///{file}")
        assert file.read_bytes() == before
        theirs.execute("ALTER TABLE Messages RENAME TO letters")
    migrate(store := open_store(f"sqlite:///{file}"))
    with store.read() as connection:
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"


def test_a_role_that_lacks_rights_is_told_the_grant_that_cures_it(postgres, refusal, open_store, monkeypatch):
    owners, role = postgres.new_database(), f"guest_{uuid.uuid4().hex}"
    guests = owners.replace("//hotwash@", f"//{role}@")
    run(owners, f"CREATE ROLE {role} LOGIN", "REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    may_create = f"GRANT CREATE ON SCHEMA public TO {role}"
    assert f"`{may_create}`" in refusal(guests)
    run(owners, may_create)
    assert "needs `hotwash migrate`" in doctor_on(guests)[1]

    migrate(open_store(owners))
    as_owner = f"GRANT hotwash TO {role}"
    assert f"`{as_owner}`" in refusal(guests)
    run(owners, f"GRANT SELECT ON ALL TABLES IN SCHEMA public TO {role}")
    assert "may not use" in refusal(guests)
    run(owners, f"GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO {role}")
    assert "ALL SEQUENCES" in refusal(guests)
    run(owners, f"GRANT USAGE ON ALL SEQUENCES IN SCHEMA public TO {role}")
    assert doctor_on(guests)[0] == "ok"

    with monkeypatch.context() as later:  # A release with one more migration, which only an owner may apply.
        later.setattr("workers.store.migrate.REVISIONS", [*REVISIONS, "9999"])
        later.setattr("workers.store.migrate.tables_created_by", lambda it: set() if it == ["9999"] else {"jobs"})
        assert "may not upgrade the table jobs" in refusal(guests)
        run(owners, as_owner)
        doctor_on(guests)


@pytest.mark.parametrize(
    ("encoding", "query"), [("SQL_ASCII", ""), ("SQL_ASCII", "?client_encoding=utf8"), ("LATIN1", "")]
)
def test_a_database_that_is_not_in_utf8_is_refused(postgres, refusal, encoding, query):
    name, server = f"test_{uuid.uuid4().hex}", f"postgresql://hotwash@127.0.0.1:{postgres.port}"
    run(f"{server}/postgres", f"CREATE DATABASE {name} ENCODING '{encoding}' TEMPLATE template0")
    said = refusal(f"{server}/{name}{query}")
    assert (f"is {encoding}" in said, "createdb --encoding=UTF8" in said) == (True, True)


def test_an_sqlite_before_3_35_is_refused(tmp_path, refusal, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    assert "has SQLite 3.34.1, and Hotwash needs 3.35 or newer. Install" in refusal(f"sqlite:///{tmp_path}/new.db")
    assert not (tmp_path / "new.db").exists()
