from tests.support.busy import fill
from tests.support.database import on_sqlite

REQUIRED = {"time": "2100-01-01", "start": "2000-01-01"}


@on_sqlite
def test_each_list_with_an_offset_gives_the_same_items_page_by_page(make_diary):
    diary = make_diary(settle_seconds=0)
    bench = diary.bench
    fill(bench, diary.now)
    paged = [
        path.removeprefix("/v1/")
        for path, methods in bench.http.get("/openapi.json").json()["paths"].items()
        if any(it["name"] == "offset" for it in methods.get("get", {}).get("parameters", ()))
    ]
    paged.remove("agents/journal")  # Its offset counts back from the end.
    asked = [(path, REQUIRED) for path in paged] + [("goals", {"agent": "default"}), ("goals", {"ready": True})]
    empty = set()
    for path, params in asked:
        whole = bench.get(path, **params)
        assert (bench.get(path, **params, limit=1), bench.get(path, **params, offset=1)) == (whole[:1], whole[1:]), path
        empty |= set() if whole else {path}
    assert empty == {"beliefs/links"}
