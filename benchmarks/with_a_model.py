"""Deep completions with a scripted language model, until its lessons are stored, beside mem0. It proves no quality.

`python -m benchmarks.with_a_model --instant` leaves out the model that takes a second.
"""

import sys
from collections import defaultdict
from contextlib import ExitStack
from itertools import count, islice

from sqlalchemy import func, select

from benchmarks.common import ROUNDS, show
from benchmarks.meter import Run, describe, median_rate
from benchmarks.model_server import model_server
from benchmarks.peers.mem0 import mem0
from benchmarks.rig import DATABASES, Rig, rig
from tests.support.workload import incident
from workers.delivery.kinds import CONSULT_MODEL, IMMEDIATE_LEARNING, SPARK_CHECK
from workers.judgement.judge import Judge
from workers.lessons.tables import lessons

COMPLETIONS, WARM_UP = 500, 100
KINDS = (IMMEDIATE_LEARNING, SPARK_CHECK, CONSULT_MODEL)


def models_lessons(ours: Rig) -> int:
    with ours.store.read() as connection:
        return connection.execute(select(func.count()).where(lessons.c.judged_by == Judge.MODEL)).scalar_one()


def compare(*, seconds: float, threads: int) -> None:
    """`threads` is for each of mem0's processes."""
    runs: dict[str, list[Run]] = defaultdict(list)
    incidents = map(incident, count())
    with ExitStack() as stack:
        settings = stack.enter_context(model_server(seconds=seconds))
        theirs = stack.enter_context(mem0(settings["llm_base_url"]))
        ours = {database: stack.enter_context(rig(database, **settings)) for database in DATABASES}
        for size in (WARM_UP, *[COMPLETIONS] * ROUNDS):
            some = list(islice(incidents, size))
            for database, service in ours.items():
                service.resume()
                runs[database].append(service.time((it.message() for it in some), until=KINDS))
                service.pause()  # It is deduplicating, which would slow the next one down.
            runs["mem0"].append(theirs.time(some, threads=threads))
        for service in ours.values():
            service.resume()
            if models_lessons(service) != WARM_UP + ROUNDS * COMPLETIONS:
                raise SystemExit("The model was to give one lesson for each completion.")
    print(f"A model that takes {seconds:g} s")
    show("  mem0", describe(runs["mem0"][1:]))
    for database in DATABASES:
        show(f"  Hotwash on {database}", describe(runs[database][1:]))
        show("    Against mem0", f"{median_rate(runs[database][1:]) / median_rate(runs['mem0'][1:]):.2f} times")


def main() -> None:
    compare(seconds=0, threads=2)
    if "--instant" not in sys.argv:
        compare(seconds=1, threads=32)


if __name__ == "__main__":
    main()
