import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.database import on_sqlite
from tests.support.predictions import ago, formed, measured, seen
from workers import fetching
from workers.delivery import kinds
from workers.hypotheses.resolve import plugins


def results(bench, **checks):
    bench.learn(*(formed(name, check=check) for name, check in checks.items()))
    bench.review("resolve")
    return {name: (it := bench.hypothesis(name))["outcome"] or it["gap_type"] for name in checks}


def test_measurements(bench):
    bench.learn(measured(100, at=ago(days=2)), measured(1, "old", at=ago(days=2)), measured(300), measured(180))
    of = {"metric": "p95_ms", "op": "<", "value": 200}
    assert results(
        bench,
        last="p95_ms < 200",
        mean={**of, "aggregate": "mean"},
        few={**of, "min_samples": 3},
        old="old<2",
        new="new<2",
    ) == {
        "last": "CONFIRMED",
        "mean": "CORRECTED",
        "few": "session-empty",
        "old": "session-empty",
        "new": "infra-missing",
    }
    bench.learn(measured(1, "new"))
    bench.review("resolve")
    assert bench.hypothesis("new")["outcome"] == "CONFIRMED"


@on_sqlite
def test_published_evidence_comes_first_and_a_check_breaks_its_tie(bench):
    bench.learn(measured(1), seen("NO", "said"), seen("NO", "tied", "a"), seen("YES", "tied", "b"))
    assert results(bench, said="p95_ms<2", tied="p95_ms<2") == {"said": "CORRECTED", "tied": "CONFIRMED"}


@on_sqlite
def test_http(make_bench, make_site):
    site = make_site(
        api={"builds": [{"ok": True, "ms": "12.5", "note": None}]}, page="All 14 pass", moved="-> /page", down=503
    )
    api = f"{site.url}/api"
    assert results(
        make_bench(allowed_hosts=site.host),
        true={"url": api, "json_path": "$.builds[0].ok", "value": True},
        number={"url": api, "json_path": "builds.0.ms", "op": ">", "value": 20},
        null={"url": api, "json_path": "builds[0].note", "value": "x"},
        absent={"url": api, "json_path": "nope", "value": 1},
        moved={"url": f"{site.url}/moved", "pattern": r"All \d+ pass"},
        lacks={"url": f"{site.url}/page", "contains": "fail"},
        not_yet={"url": f"{site.url}/page", "contains": "fail", "timing": "by_deadline"},
        down={"url": f"{site.url}/down", "contains": "x"},
        gone={"url": f"{site.url}/gone", "contains": "x"},
    ) == {
        **dict.fromkeys(("true", "moved"), "CONFIRMED"),
        **dict.fromkeys(("number", "lacks"), "CORRECTED"),
        **dict.fromkeys(("null", "absent"), "schema-missing"),
        **dict.fromkeys(("down", "gone"), "log-inaccessible"),
        "not_yet": None,
    }


@on_sqlite
def test_a_host_that_is_not_allowed_gets_no_request_even_through_a_redirect(make_bench, make_site, tmp_path):
    (tmp_path / "secret").write_text("yes")
    other = make_site(page="yes")
    site = make_site(away=f"-> {other.url}/page", local=f"-> file://{tmp_path}/secret", loop="-> /loop")
    urls = {"direct": f"{other.url}/page", "away": f"{site.url}/away", "local": f"{site.url}/local"}
    urls["disguised"] = f"http://127.0.0.1@{other.host}/page"
    bench = make_bench(allowed_hosts=site.host)
    found = results(
        bench, **{name: {"url": url, "contains": "yes"} for name, url in {**urls, "loop": f"{site.url}/loop"}.items()}
    )
    assert (set(found.values()), other.requests) == ({"log-inaccessible"}, [])
    assert all("HOTWASH_ALLOWED_HOSTS" in bench.hypothesis(name)["waits_for"] for name in urls)


@on_sqlite
def test_files_and_nothing_outside_the_roots_even_through_a_link(make_bench, tmp_path):
    root, outside = tmp_path / "root", tmp_path / "root-not"
    for folder in (root, outside):
        folder.mkdir()
        (folder / "log").write_text("deploy ok", encoding="utf-16")
    (root / "link").symlink_to(outside / "log")
    (root / "folder").symlink_to(outside)
    os.mkfifo(root / "pipe")
    refused = {"out": str(outside / "log"), "link": "link", "folder": "folder/log", "up": "../root-not/log"}
    bench = make_bench(allowed_roots=[str(root), str(tmp_path / "unmounted")])
    assert results(
        bench,
        there={"path": "log"},
        holds={"path": str(root / "log"), "contains": "ok"},
        absent={"path": "report"},
        unread={"path": "report", "contains": "ok"},
        pipe={"path": "pipe", "contains": "ok"},
        unmounted={"path": str(tmp_path / "unmounted/log")},
        **{name: {"path": path} for name, path in refused.items()},
    ) == {"there": "CONFIRMED", "holds": "CONFIRMED", "absent": "CORRECTED"} | dict.fromkeys(
        ("unread", "pipe", "unmounted", *refused), "log-inaccessible"
    )
    assert all("HOTWASH_ALLOWED_ROOTS" in bench.hypothesis(name)["waits_for"] for name in refused)


@on_sqlite
def test_both_lists_start_empty(bench, make_site, tmp_path):
    site = make_site(page="yes")
    found = results(bench, url={"url": f"{site.url}/page", "contains": "yes"}, file={"path": str(tmp_path)})
    assert (set(found.values()), site.requests) == ({"log-inaccessible"}, [])


@on_sqlite
def test_a_source_that_hangs_holds_up_no_other_and_is_no_no(make_bench, make_site, monkeypatch):
    released = threading.Event()
    hanging, site = make_site(page=lambda: released.wait() and 503), make_site(page="yes")
    bench = make_bench(allowed_hosts=[hanging.host, site.host], settle_seconds=0)
    bench.learn(
        *(
            formed(name, check={"url": f"{it.url}/page", "contains": "yes"})
            for name, it in (("h", hanging), ("ok", site))
        )
    )
    bench.sweep(kinds.RESOLVE_HYPOTHESES)
    with ThreadPoolExecutor() as pool:
        stuck = pool.submit(bench.run, bench.lease(kinds.CHECK_HYPOTHESIS))
        bench.work()
        assert (bench.hypothesis("ok")["reflected"], stuck.done()) == (True, False)
        released.set()
    assert bench.hypothesis()["stage"] == "measurement-pending"

    released.clear()
    monkeypatch.setattr(fetching, "TIMEOUT_SECONDS", 0.1)
    monkeypatch.setattr(fetching, "_SHUN_SECONDS", 0)
    bench.review("resolve")
    assert "did not answer in time" in bench.hypothesis()["waits_for"]
    released.set()


@on_sqlite
def test_at_the_deadline_an_empty_channel_expires_and_one_that_is_down_gets_a_day(make_bench, make_site):
    site = make_site(down=503, page="no")
    down, slow = ({"url": f"{site.url}/{it}", "contains": "yes", "timing": "by_deadline"} for it in ("down", "page"))
    bench = make_bench(allowed_hosts=site.host)
    bench.learn(formed("a", days_ago=7.1, check="x<1"), formed("b", days_ago=7.9, check=down))
    bench.learn(formed("c", days_ago=8.1, check=down), formed("d", days_ago=7.1, check=slow))
    bench.review("resolve")
    assert [it["outcome"] or it["stage"] for it in bench.get("hypotheses")] == [
        "EXPIRED",
        "measurement-pending",
        "EXPIRED",
        "CORRECTED",
    ]


def test_beat_does_not_ask_a_source_every_minute(make_bench, make_site):
    site = make_site(down=503)
    bench = make_bench(allowed_hosts=site.host, settle_seconds=0)
    bench.learn(formed(check={"url": f"{site.url}/down", "contains": "x"}))
    for _ in range(3):
        bench.sweep()
    assert len(site.requests) == 1


PLUG_IN = """
def resolve(hypothesis):
    if hypothesis.id == "broken":
        raise SystemExit("no")
    won = {"verdict": True, "source": "league", "detail": "https://example.org/games/1"}
    return {"won": won, "odd": 7}.get(hypothesis.id)
"""


@pytest.fixture
def plug_in(tmp_path, monkeypatch):
    info = tmp_path / "plug" / "scores-1.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: scores\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[hotwash.resolvers]\nsports = scores:resolve\n")
    (info.parent / "scores.py").write_text(PLUG_IN)
    monkeypatch.syspath_prepend(info.parent)
    plugins.installed.cache_clear()
    yield
    plugins.installed.cache_clear()


def test_a_resolver_serves_its_category_and_those_under_it(bench, plug_in):
    bench.learn(*(formed(name, category="sports/nba") for name in ("won", "later", "broken", "odd")), formed("other"))
    bench.review("resolve")
    assert [it["outcome"] or it["stage"] for it in bench.get("hypotheses")] == [
        "CONFIRMED",
        *["measurement-pending"] * 3,
        "active",
    ]
    assert bench.get("dead") == []


def test_the_scripted_model_reads_a_page_and_a_search_and_must_quote_them(make_bench, make_site, model):
    hits = [{"url": f"https://{it}.example/a", "title": "News", "content": "Latency fell to 150 ms."} for it in "ab"]
    site = make_site(search={"results": hits}, page="<script>x</script><p>Latency <b>rose</b> again.</p>")
    bench = make_bench(**model.settings, search_url=f"{site.url}/search", allowed_hosts=site.host)
    verdicts = [("NO", "Latency rose again."), ("YES", "fell to 150 ms"), ("YES", "Made up")]
    model.says(
        {
            "verdicts": [
                {"source": number, "verdict": it, "quote": quote} for number, (it, quote) in enumerate(verdicts, 1)
            ]
        }
    )
    bench.learn(formed(resolution_url=f"{site.url}/page"))
    for _ in range(2):
        bench.review("resolve")
    found = bench.hypothesis()
    assert ([it["source_type"] for it in found["evidence"]], "tie" in found["waits_for"]) == (
        ["web_fetch", "web_search"],
        True,
    )
    assert (len(model.requests), "format=json" in site.requests[1], "<script>" in str(model.requests)) == (
        1,
        True,
        False,
    )
    model.says({"verdicts": [{"source": 3, "verdict": "yes", "quote": "Latency fell"}]})
    bench.review("resolve", hypothesis="h")
    assert (bench.hypothesis()["outcome"], bench.hypothesis()["agreement"]) == ("CONFIRMED", "contested")


@on_sqlite
def test_timing(make_bench, tmp_path):
    (tmp_path / "late").write_text("Passed")
    bench = make_bench(allowed_roots=str(tmp_path))
    bench.learn(
        measured(1200, "users", at=ago(hours=9)), measured(900, "users"), measured(1, "incident", at=ago(days=9))
    )
    users = {"metric": "users", "op": ">=", "value": 1000}
    bench.learn(formed("quiet", days_ago=8, check={"metric": "incident", "aggregate": "count", "value": 0}))
    bench.learn(
        formed("late", days_ago=9, check={"path": "late", "timing": "by_deadline"}), seen("YES", "now", detail="Fine.")
    )
    assert results(
        bench,
        now=users,
        once={**users, "timing": "by_deadline"},
        then={**users, "timing": "at_deadline"},
        negated={"path": "late", "contains": "Passed", "op": "!="},
    ) == {"now": "CORRECTED", "once": "CONFIRMED", "then": None, "negated": "CORRECTED"}
    assert [bench.hypothesis(it)["outcome"] for it in ("quiet", "late")] == ["CONFIRMED", "EXPIRED"]


def test_a_page_that_keeps_hanging_does_not_starve_its_hosts_others(make_site, monkeypatch):
    released = threading.Event()
    site = make_site(hangs=lambda: released.wait() and 503, page="yes")
    for shun_seconds in (0, 3600):
        with monkeypatch.context() as brief, pytest.raises(fetching.SourceDown):  # noqa: PT012
            brief.setattr(fetching, "TIMEOUT_SECONDS", 0.1)
            brief.setattr(fetching, "_SHUN_SECONDS", shun_seconds)
            fetching.fetch_url(f"{site.url}/hangs", [site.host])
    assert fetching.fetch_url(f"{site.url}/page", [site.host]) == "yes"
    released.set()
