import json
from pathlib import Path

import pytest

from tests.support.bench import Bench, goal
from tests.support.busy import fill, marked_goal
from tests.support.database import ReusedDatabase, on_sqlite
from workers.admin.ownership import OWNED_TABLES
from workers.admin.transfer.file_format import READABLE_SCHEMAS
from workers.admin.transfer.renumbering import ARTIFACTS, LOOSE_REFERENCES
from workers.delivery import leases
from workers.delivery.backend import Backend
from workers.delivery.kinds import IMMEDIATE_LEARNING, KINDS
from workers.store.engine import open_engine
from workers.store.migrate import REVISIONS
from workers.store.schema import RowId

QUERIES = (
    "pin the base image",
    "restart during the backup",
    "upgrade the cluster",
    "will the audit pass",
    "bake bread",
)
VIEWS = ("lessons", "accuracy", "hypotheses", "beliefs", "goals", "proposals", "agents", "patterns", "usefulness")


def export(bench, namespace="default"):
    return bench.http.get("/v1/export", params={"namespace": namespace}).raise_for_status().content


def import_(bench, content, **params):
    return bench.http.post("/v1/import", content=content, params=params)


def views(bench, namespace="default"):
    recalled = [bench.post("recall", query=it, namespace=namespace) | {"briefing_id": None} for it in QUERIES]
    shown = {path: bench.get(path, namespace=namespace) for path in VIEWS}
    shown["accuracy"].pop("namespace", None)
    for week in shown["usefulness"]["weeks"]:
        del week["tokens_added"]  # The recalls above add to it.
    return {"recall": recalled, **shown}


@on_sqlite
def test_from_sqlite_into_a_postgresql_that_is_in_use(make_diary, embeddings, postgres, monkeypatch):
    diary = make_diary(settle_seconds=0, embedding_model=embeddings)
    source = diary.bench
    fill(source, diary.now)
    source.learn(forgotten := goal("Forget me.", goal_id="gone"))
    source.post("forget", goal_id="gone")
    token = source.post("tokens")["token"]
    expected = views(source)
    source.post("reviews", mode="full-cycle")
    source.post("reflections")
    source.accept(goal("Finish what was under way."))
    source.lease(IMMEDIATE_LEARNING)
    content = export(source)
    empty = {it.name for it in OWNED_TABLES} - json.loads(content.splitlines()[-1])["end"].keys()
    assert empty == {"belief_links", "hypothesis_lookups", "model_replies", "model_usage"}
    assert all(it["lessons"] for it in expected["recall"][:4])
    assert all(it in content for it in (b"it was in the goal's briefing", b'"question_id"'))  # Consulted, and held.

    monkeypatch.setattr("workers.store.transactions.open_engine", open_engine)
    target = Bench(Backend(source.backend.settings, ReusedDatabase(postgres.new_database()).store, source.redis))
    fill(target, diary.now, "neighbour", namespace="other")
    neighbour = export(target, "other")
    assert import_(target, content).status_code == 200
    assert views(target) == expected
    assert export(target, "other") == neighbour
    assert target.http.get("/v1/whoami", headers={"Authorization": f"Bearer {token}"}).json()["namespace"] == "default"
    assert target.accept(forgotten) == 0

    later = marked_goal("later")
    for bench in (source, target):
        with bench.store.write() as connection:
            leases.revoke_all(connection, "default")
        bench.learn(later)
        bench.make_due()
        bench.work()
    assert "Finish what was under way." in target.statuses()
    assert views(target) == views(source)
    assert target.get("dead")[-1]["task"] is None
    target.store.engine.dispose()


def test_under_another_name_it_is_a_copy_that_shares_nothing(make_diary):
    diary = make_diary(settle_seconds=0)
    bench = diary.bench
    fill(bench, diary.now)
    bench.learn(message := goal("Say it once."))
    expected = views(bench)
    content = export(bench)
    assert import_(bench, content, namespace="copy").json()["namespace"] == "copy"
    assert export(bench) == content
    assert views(bench, "copy") == expected
    forgotten = bench.http.post("/v1/forget?namespace=copy", json={"goal_id": "upgrade-quokka7"}).json()
    assert forgotten["removed"]["briefings"] == 1
    assert (bench.accept({**message, "namespace": "copy"}), bench.get("tokens", namespace="copy")) == (0, [])


def test_an_export_restores_a_namespace_that_was_forgotten(bench):
    bench.learn(goal("Warm the cache."))
    content = export(bench)
    assert "already holds data" in import_(bench, content).json()["detail"]
    bench.post("forget", everything=True)
    assert bench.recall("warm the cache") == []
    as_saved_on_windows = content.decode().replace("\n", "\r\n\r\n").encode("utf-16")
    assert import_(bench, as_saved_on_windows).status_code == 200
    assert len(bench.recall("warm the cache")) == 1


@pytest.mark.parametrize(
    ("spoil", "names"),
    [
        (lambda lines: [], "not from `hotwash export`"),
        (lambda lines: [json.dumps(goal()).encode()], "use `publish`"),
        (lambda lines: lines[:-1], "cut short"),
        (lambda lines: lines[:-2] + lines[-1:], "added or taken out"),
        (lambda lines: [*lines[:2], lines[2][:40], *lines[3:]], "Line 3"),
        (lambda lines: [lines[0].replace(b'_revision":"0', b'_revision":"9'), *lines[1:]], "newer release"),
        (lambda lines: [it.replace(b'"support":1', b'"support":null') for it in lines], "database refused"),
        (lambda lines: [it.replace(b'"lesson_id":1', b'"lesson_id":7') for it in lines], "row 7 of lessons"),
        (lambda lines: [b"\x1f\x8b\x08\x01\xff"], "compressed"),
    ],
)
def test_a_spoilt_file_imports_nothing(bench, spoil, names):
    bench.learn(goal("Warm the cache."))
    before = bench.snapshot()
    response = import_(bench, b"\n".join(spoil(export(bench).splitlines())), namespace="copy")
    assert (response.status_code, names in response.json()["detail"], bench.snapshot()) == (422, True, before)


def test_exports_from_earlier_releases_still_import(bench):
    files = sorted((Path(__file__).parents[1] / "support" / "exports").glob("*.jsonl"))
    assert files
    for file in files:
        assert import_(bench, file.read_bytes(), namespace=file.stem).status_code == 200
        assert bench.recall("pin the base image", namespace=file.stem)
        assert bench.get("accuracy", namespace=file.stem)["overall"]["total"] == 1


def test_every_column_that_holds_an_id_is_renumbered():
    loose = {
        (table.name, column.name)
        for table in OWNED_TABLES
        for column in table.c
        if column.type is RowId and not column.foreign_keys and column.name != "id"
    }
    assert loose == {(table, column) for table, columns in LOOSE_REFERENCES.items() for column in columns}


def test_an_id_with_no_foreign_key_names_a_table_whose_ids_can_be_reserved():
    named = {target for columns in LOOSE_REFERENCES.values() for target in columns.values()}
    named |= {it.table for kind in KINDS.values() for it in kind.args.id_fields().values()}
    named |= {*ARTIFACTS.values(), "notices", "messages", "jobs", "dead_letters", "reviews"}
    assert [
        it.name for it in OWNED_TABLES if it.name in named and not it.dialect_options["sqlite"]["autoincrement"]
    ] == []


def test_the_current_schema_is_one_that_an_import_reads():
    assert READABLE_SCHEMAS[-1] == REVISIONS[-1]
