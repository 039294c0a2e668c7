import asyncio

from tests.support.bench import goal
from workers.delivery.kinds import IMMEDIATE_LEARNING
from workers.delivery.results import LOST
from workers.interfaces.flower.history import History
from workers.interfaces.flower.lost_tasks import LostTasks


def test_a_task_whose_lease_is_gone_ends_as_lost_until_its_report_comes(bench, tmp_path):
    bench.accept(goal())
    running, history = bench.lease(IMMEDIATE_LEARNING).token, History(tmp_path / "history", max_tasks=10)
    lost_tasks, about = LostTasks(history, bench.store), {"hostname": "w@host", "timestamp": 1, "local_received": 0}
    for uuid in (running, "killed"):
        shown = {"name": IMMEDIATE_LEARNING.task, "args": "[g]", "kwargs": "namespace: default"}
        history.event({"type": "task-received", "uuid": uuid, "clock": 1, **about, **shown})
        history.event({"type": "task-started", "uuid": uuid, "clock": 2, **about})

    def states_after_a_check():
        asyncio.run(lost_tasks.check())
        return [history.tasks[it].state for it in (running, "killed")]

    assert [states_after_a_check(), states_after_a_check()] == [["STARTED", "STARTED"], ["STARTED", "RETRY"]]
    history.save()
    assert History(tmp_path / "history", max_tasks=10).tasks["killed"].result == LOST.text
    history.event({"type": "task-succeeded", "uuid": "killed", "clock": 3, "result": "1 completion read", **about})
    assert (history.tasks["killed"].state, history.tasks["killed"].result) == ("SUCCESS", "1 completion read")
