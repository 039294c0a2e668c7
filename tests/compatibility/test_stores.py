"""What a release stored opens whole: its store on either database, and its export into either."""

import pytest

from tests.compatibility.release import PASSING_TABLES
from tests.compatibility.rows import losses, read_export, read_store
from tests.compatibility.service import finish_jobs, opened, query, unfinished_jobs

on_both = pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
# What the GET routes need to find something in the store.
PARAMETERS = {
    "/v1/explain": {"goal_id": "upgrade-quokka7"},
    "/v1/hypothesis": {"id": "missed-quokka7"},
    "/v1/calibration": {"confidence": 0.8},
    "/v1/accuracy/comparison": {"a": "perf", "b": "quokka7"},
    "/v1/beliefs/at": {"time": "2100-01-01"},
    "/v1/beliefs/diff": {"start": "2000-01-01"},
    "/v1/claims": {"subject": "quokka7 Inc"},
}
PARAMETERS_OF_LATER_ROUTES = {
    "/v1/goal": {"id": "hw-1"},
    "/v1/aspiration": {"id": "asp-quokka7"},
}


@on_both
def test_a_store_migrates_whole_and_works(release, kind, request, tmp_path, redis_server, embeddings):
    is_sqlite = kind == "sqlite"
    url = (
        release.restore_sqlite(tmp_path)
        if is_sqlite
        else release.restore_postgresql(request.getfixturevalue("postgres"))
    )
    before, keys = read_store(url)
    assert all(rows for table, rows in before.items() if table not in PASSING_TABLES)
    with opened(url, home=tmp_path, redis=redis_server, embedding_model=embeddings) as bench:
        assert_nothing_is_lost(before, read_store(url)[0], keys)
        assert_it_works(bench, release, release.answers(kind))


def test_an_export_imports_whole_and_works(release, database, tmp_path, redis_server, embeddings):
    content = release.read("export.jsonl.gz")
    before, keys = read_export(content), read_store(release.restore_sqlite(tmp_path / "source"))[1]
    for job in before["jobs"]:
        if job["lease"]:  # The worker that held it belongs to the other service.
            job.update(state="waiting", lease=None, lease_expires_at=None)
    with opened(database.url, home=tmp_path, redis=redis_server, embedding_model=embeddings) as bench:
        imported = bench.http.post("/v1/import", content=content)
        assert imported.status_code == 200, imported.text
        assert_nothing_is_lost(before, read_export(bench.http.get("/v1/export").content), keys)
        assert_it_works(bench, release, release.answers("sqlite"))


def assert_nothing_is_lost(before, after, keys):
    found = losses(before, after, keys)
    assert not found, "\n".join(found)


def assert_it_works(bench, release, answers):
    assert_records_are_served(bench, release, answers)
    for asked, lesson_id in answers["recalled"].items():
        assert lesson_id in [it["id"] for it in bench.recall(asked)], asked
    caller = bench.http.get("/v1/whoami", headers={"Authorization": f"Bearer {answers['token']}"}).json()
    assert (caller["namespace"], caller["role"]) == ("default", "agent")
    keys = bench.post("events", **answers["forgotten"])["keys"]
    assert list(bench.post("events/fates", keys=keys).values()) == ["forgotten"]
    assert_unfinished_work_finishes(bench)


def assert_records_are_served(bench, release, answers):
    assert {path: sorted(it["id"] for it in bench.get(path)) for path in answers["ids"]} == {
        path: sorted(ids) for path, ids in answers["ids"].items()
    }
    routes = [it.split()[1] for it in release.read("surface.txt").decode().splitlines() if it.startswith("  GET /v1/")]
    assert PARAMETERS.keys() <= set(routes)
    for route in routes:
        ids = answers["ids"][route.split("/")[2]] if "{}" in route else [None]
        for url in (route.format(it) for it in ids):
            response = bench.http.get(url, params=(PARAMETERS | PARAMETERS_OF_LATER_ROUTES).get(route))
            assert response.status_code == 200, f"{url}: {response.text}"


def assert_unfinished_work_finishes(bench):
    """Each job's argument must be understood too, so this looks at what the jobs were for."""
    waiting, dead = {job[0] for job in unfinished_jobs(bench)}, bench.get("dead")
    finish_jobs(bench)
    assert waiting
    assert waiting <= {it for (it,) in query(bench, "SELECT id FROM jobs WHERE state = 'done'")}
    assert bench.get("dead") == dead
    assert {it["state"] for it in bench.get("reviews")} == {"done"}
    runs = bench.get("reflections")
    assert {it["state"] for it in runs} == {"done"}
    assert ("regular", "post-routine") in [(it["agent"], it["trigger"]) for it in runs]
    assert bench.hypothesis("checked")["outcome"] == "CONFIRMED"
    assert {"Finish what a worker had begun.", "Finish what was still waiting."} <= bench.statuses().keys()


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        ([{"id": 1, "tags": {"a": [1], "b": 2}, "project": None}, {"id": 2}], []),
        ([{"id": 1}], ["lessons.tags is gone"]),
        ([{"id": 1, "tags": None}], ["lessons.tags has lost values"]),
        ([{"id": 1, "tags": {"a": []}}], ["lessons.tags has lost values"]),
        ([], ["lessons has lost rows"]),
    ],
)
def test_a_loss_is_named_and_an_addition_passes(now, expected):
    before = {"lessons": [{"id": 1, "tags": {"a": [1]}}]}
    assert losses(before, {"lessons": now, "projects": [{"id": 1}]}, {"lessons": ["id"]}) == expected
