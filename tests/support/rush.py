"""Three agents claim from one queue at once, while the workers are being killed."""

import os
import random
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

from hotwash import AspirationDetail, Client
from tests.support.waiting import until

AGENTS = ("ann", "bob", "cy")
WORKERS = ("worker", "worker-spark")


@dataclass
class Result:
    aspiration: AspirationDetail
    done: list[tuple[str, str]]
    """Each goal that an agent worked on, with that agent, in order."""
    early: list[str]
    """The goals that were handed out before the one that they wait for was done."""
    kills: int
    counted: int
    """The completions that the service has credited to agents."""
    sparks: int
    dead: int

    @property
    def is_exactly_once(self):
        each_once = Counter(name for name, _ in self.done) == Counter(it.id for it in self.aspiration.goals)
        outcome = (self.aspiration.status, self.aspiration.goals_done, self.counted, self.sparks, self.dead)
        return each_once and not self.early and outcome == ("completed", len(self.done), len(self.done), 1, 0)


def run(up, *, namespace, goals, chains, kills, claim_minutes=60, seed=0, seconds=200):
    """Each goal waits for the last one of its chain, so the agents get on only as fast as the workers recover."""
    info, done = up.info, []
    # Two publish over Redis, and one over HTTP.
    clients = [up.client(namespace=namespace, agent=name) for name in AGENTS[:2]]
    clients += [Client(info["url"], info["token"], namespace=namespace, agent=AGENTS[2])]
    steps = [
        {"title": f"Move table {number}", "key": number, "blocked_by": [number - chains] if number >= chains else []}
        for number in range(goals)
    ]
    plan = clients[0].add_aspiration("Move the tables", goals=steps)
    give_up_at = time.monotonic() + seconds

    def work(client, agent):
        while client.list_aspirations() and time.monotonic() < give_up_at:
            if task := client.claim_goal(wait=2, minutes=claim_minutes):
                with client.goal(task.title, goal_id=task.id):
                    done.append((task.id, agent))
            else:
                time.sleep(0.05)

    with ThreadPoolExecutor(len(AGENTS)) as threads:
        working = [threads.submit(work, client, agent) for client, agent in zip(clients, AGENTS, strict=True)]
        killed = _kill_workers(up, done, sorted(random.Random(seed).sample(range(1, goals - chains), kills)))
        for agent in working:
            agent.result()
    status, place = up.settled(namespace), {name: number for number, (name, _) in enumerate(done)}
    return Result(
        aspiration=clients[0].get_aspiration(plan.id),
        done=done,
        early=[it.id for it in plan.goals if any(place.get(it.id, goals) < place.get(b, goals) for b in it.blocked_by)],
        kills=killed,
        counted=sum(it["goals"] for it in up.get("agents", namespace=namespace)),
        sparks=sum(it["kind"] == "aspiration.completed" for it in _notices(up, namespace)),
        dead=status["messages"]["dead"],
    )


def _kill_workers(up, done, after):
    """Kill both workers each time that so many goals are done, and return how many processes that ended."""
    killed = set()
    for count in after:
        until(lambda count=count: len(done) >= count, what=f"{count} goals to be done")
        for pid in {up.info["pids"].get(name) for name in WORKERS} - killed - {None}:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
                killed.add(pid)
    return len(killed)


def _notices(up, namespace):
    after = 0
    while page := up.get("notices", namespace=namespace, after=after):
        yield from page
        after = page[-1]["id"]
