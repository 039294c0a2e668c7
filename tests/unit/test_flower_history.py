"""Flower's history, fed with events as Celery's workers send them."""

import itertools

from workers.interfaces.flower.history import History

_numbers = itertools.count(1)


def run(history, result, *, args="[g-1]", ending="succeeded", namespace="default"):
    number = next(_numbers)
    about = {"uuid": f"t-{number}", "hostname": "learn@host", "timestamp": number, "local_received": 0, "clock": number}
    shown = {"name": "hotwash.spark_check", "args": args, "kwargs": f"namespace: {namespace}"}
    history.event({"type": "task-received", **about, **shown})
    history.event({"type": f"task-{ending}", **about, "result" if ending == "succeeded" else "exception": result})
    return about["uuid"]


def test_a_task_that_only_repeats_itself_is_kept_once(tmp_path):
    history = History(tmp_path / "history", max_tasks=100)
    history.save()
    busy = [run(history, "1 hypothesis resolved") for _ in range(2)]
    elsewhere = run(history, "no hypothesis resolved", namespace="shop")
    for _ in range(60):
        idle, waiting = run(history, "no hypothesis resolved"), run(history, "deferred: it waits", ending="retried")
    history.save()
    expected = [*busy, elsewhere, idle, waiting]
    assert list(history.tasks) == list(History(tmp_path / "history", max_tasks=100).tasks) == expected


def test_the_file_stays_bounded_and_keeps_the_latest(tmp_path):
    history, uuids = History(tmp_path / "history", max_tasks=5), []
    for _ in range(50):
        uuids.append(run(history, "1 completion read"))
        history.save()
    assert len((tmp_path / "history").read_text().splitlines()) <= 12
    assert list(History(tmp_path / "history", max_tasks=5).tasks) == uuids[-5:]


def test_a_task_with_no_id_left_goes_and_other_namespaces_stay(tmp_path):
    history = History(tmp_path / "history", max_tasks=100)
    for args, namespace in (("[a] [b]", "shop"), ("[b]", "shop"), ("[b]", "blog")):
        run(history, "1 completion read", args=args, namespace=namespace)
    history.keep_only({"a"}, among=history.tasks_of("shop"))
    history.save()
    kept = History(tmp_path / "history", max_tasks=100).tasks.values()
    assert [(it.args, it.kwargs) for it in kept] == [("[a]", "namespace: shop"), ("[b]", "namespace: blog")]


def test_a_file_that_cannot_be_used_stops_nothing_and_is_reported_once(tmp_path, caplog):
    (tmp_path / "history").mkdir()
    history = History(tmp_path / "history", max_tasks=5)
    for _ in range(3):
        run(history, "1 completion read")
        history.save()
    assert (len(history.tasks), len(caplog.records)) == (3, 2)  # One for the read, and one for the saves.
    (tmp_path / "history").rmdir()
    history.save()
    assert len(History(tmp_path / "history", max_tasks=5).tasks) == 3
