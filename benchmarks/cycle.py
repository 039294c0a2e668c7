"""How a full cycle grows with the hypotheses: 80% history, 10% not yet due, 5% overdue, 5% due with evidence."""

import json
import random
import sys
import time

from benchmarks.common import service, show
from tests.support.predictions import ago, seen

# So that beat's own sweep leaves all the work to the cycle.
LONG_SETTLING = 86_400


def forecast(number: int, chance: random.Random) -> dict[str, object]:
    confidence = round(chance.uniform(0.05, 0.95), 2)
    state = [{"formed_at": ago()}] * 2 + [{"formed_at": ago(days=8)}, {"formed_at": ago(days=1)}]
    history = {"formed_at": ago(days=chance.uniform(10, 900)), "outcome": chance.random() < confidence}
    return {
        "id": f"h{number}",
        "claim": f"Release {number} of service {number % 97} will pass its load test",
        "confidence": confidence,
        "resolution_criteria": "The load test's verdict",
        "category": f"area{number % 7}/service{number % 97}",
        **(state[number % 20] if number % 20 < len(state) else history),
    }


def seconds_for_a_cycle(size: int) -> float:
    chance = random.Random(size)
    with service(settle_seconds=LONG_SETTLING) as up:
        forecasts = (forecast(number, chance) for number in range(size))
        up.json("hypotheses", "import", "-", stdin="\n".join(map(json.dumps, forecasts)))
        evidence = [seen(chance.choice(["YES", "NO"]), f"h{number}") for number in range(3, size, 20)]
        (file := up.home / "evidence.json").write_text(json.dumps(evidence))
        up.json("publish", file, "--wait")
        started = time.monotonic()
        cycle = up.json("review", "--full-cycle")
        seconds = time.monotonic() - started
    assert cycle["resolve"]["expired"] == cycle["learn"]["hypotheses_learned"] == size // 20
    return seconds


if __name__ == "__main__":
    small = int(sys.argv[1]) if sys.argv[1:] else 10_000
    times = []
    for size in (small, 10 * small):
        times.append(seconds_for_a_cycle(size))
        show(f"Seconds for a cycle over {size:,} hypotheses", round(times[-1], 1))
    show("Ratio", round(times[1] / times[0], 1))
