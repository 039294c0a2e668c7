"""How many calls the client keeps in flight, against servers that are simulated on a clock of their own."""

import asyncio
import heapq

import pytest

from workers.judgement.llm.window import Window

TIMEOUT = 120


def simulate(*, slots, seconds, calls=400):
    """Send a backlog to a server that answers `slots` calls at a time. Returns the time-outs and the last limit."""
    now, free_at, flights, timed_out = 0.0, [0.0] * slots, [], 0
    window = Window(most=64, timeout=TIMEOUT, clock=lambda: now)
    for _ in range(calls):
        while len(flights) < int(window.limit):
            done_at = max(now, heapq.heappop(free_at)) + seconds
            heapq.heappush(free_at, done_at)  # It also answers a call that has been given up.
            flight = window.send(in_flight=len(flights) + 1)
            heapq.heappush(flights, (min(done_at, now + TIMEOUT), flight, done_at > now + TIMEOUT))
        now, flight, is_late = heapq.heappop(flights)
        timed_out += is_late
        (window.overrun if is_late else window.answered)(flight)
    return timed_out, int(window.limit)


@pytest.mark.parametrize(("slots", "seconds"), [(1, 3), (1, 16), (1, 28), (4, 20)])
def test_a_server_that_queues_its_calls_is_given_no_more_than_it_answers_in_time(slots, seconds):
    timed_out, limit = simulate(slots=slots, seconds=seconds)
    assert (timed_out, limit >= slots) == (0, True)


@pytest.mark.parametrize(("slots", "seconds"), [(1, 40), (1, 70), (8, 45)])
def test_a_server_that_takes_much_of_the_time_out_for_one_call_loses_few(slots, seconds):
    assert simulate(slots=slots, seconds=seconds)[0] <= 8


@pytest.mark.parametrize(("seconds", "calls"), [(0.01, 10), (5, 10), (30, 100), (90, 100)])
def test_a_server_that_answers_side_by_side_gets_the_whole_limit(seconds, calls):
    assert simulate(slots=100, seconds=seconds, calls=calls) == (0, 64)


def test_namespaces_take_turns_and_a_call_that_waits_too_long_gives_up():
    async def run():
        window, order = Window(most=1, timeout=TIMEOUT), []

        async def call(namespace):
            await window.enter(namespace, patience=60)
            order.append(namespace)
            await asyncio.sleep(0)
            window.leave()

        await asyncio.gather(*map(call, ["flood"] * 4 + ["other"]))
        return order, [await window.enter("any", patience=0) for _ in range(2)]

    assert asyncio.run(run()) == (["flood", "flood", "other", "flood", "flood"], [True, False])
