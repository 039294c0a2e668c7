"""Money and context that go on work which does not need them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import median, quantiles
from typing import NamedTuple

from workers.activity.recording import DAY_PREFIX
from workers.judgement.meaning import slug
from workers.reflect.candidates import Candidate, Topic
from workers.reflect.measured import citing
from workers.reflect.work import LargeRead, Work, cost_of, sessions_of
from workers.wording import capitalized, counted, dollars

MIN_SESSIONS = 3
MIN_COMPARED, COSTLY_FACTOR, MIN_EXCESS = 5, 3, 1.0
MIN_ROUTINE_RUNS, MIN_ROUTINE_COST, MIN_COST_OF_A_RUN, MIN_ROUTINE_SHARE = 10, 5.0, 0.25, 0.2
READS_IN_A_CONTEXT, CONTEXTS = 3, 2
HUGE_OUTPUT, HUGE_IN_GOALS = 20_000, 8


class _Kind(NamedTuple):
    """A skill, a category or a task, and the goals that are of it."""

    subject: str
    name: str
    goals: list[Work]


def _kinds(goals: Sequence[Work]) -> list[_Kind]:
    """Group goals by their skill, or with none by their task."""
    groups = defaultdict(list)
    for it in goals:
        groups[it.skill, None if it.skill else it.task].append(it)
    return [
        _Kind(skill or slug(same[-1].task), f"the skill {skill}" if skill else f"“{same[-1].title}”", same)
        for (skill, _), same in groups.items()
    ]


def _with_their_like(goals: Sequence[Work]) -> Iterator[tuple[_Kind, list[Work]]]:
    """Yield each kind of work with its like: the rest of its category, or a subcategory's siblings."""
    for kind in _kinds(goals):
        if len(kind.goals) >= MIN_COMPARED:
            own, categories = {it.id for it in kind.goals}, {it.category for it in kind.goals}
            yield kind, [it for it in goals if it.category in categories and it.id not in own]
    for category in dict.fromkeys(it.category for it in goals if "/" in it.category):
        parent = category.rpartition("/")[0]
        siblings = [it for it in goals if it.category.rpartition("/")[0] == parent and it.category != category]
        yield _Kind(category, f"work on {category}", [it for it in goals if it.category == category]), siblings


def costly_kinds(works: Sequence[Work]) -> Iterator[Candidate]:
    """Yield a candidate for each kind of work that succeeds, and costs three times as much as its like.

    Deep work is compared with deep work, and routine with routine.
    """
    raised: set[int] = set()
    for is_routine in (False, True):
        goals = [it for it in works if it.status == "completed" and it.cost and it.is_routine == is_routine]
        for kind, like in _with_their_like(goals):
            own = {it.id for it in kind.goals}
            if len(sessions_of(kind.goals)) >= MIN_SESSIONS and not own & raised and _costs_far_more(kind.goals, like):
                raised |= own
                yield _costly(kind, like)


def _costs(works: Sequence[Work]) -> list[float]:
    return [it.cost or 0 for it in works]


def _costs_far_more(goals: Sequence[Work], like: Sequence[Work]) -> bool:
    """Whether the medians are far apart, by enough money, and the middle halves do not overlap."""
    if min(len(goals), len(like)) < MIN_COMPARED:
        return False
    (low, typical, _), (_, usual, high) = quantiles(_costs(goals)), quantiles(_costs(like))
    return typical >= COSTLY_FACTOR * usual and low > high and (typical - usual) * len(goals) >= MIN_EXCESS


def _costly(kind: _Kind, like: Sequence[Work]) -> Candidate:
    goals, typical, usual = kind.goals, median(_costs(kind.goals)), median(_costs(like))
    return citing(
        goals,
        Topic.SPENDING,
        kind.subject,
        title=f"Cut the cost of {kind.name}",
        problem=f"{capitalized(kind.name)} cost a median of {dollars(typical)} over {len(goals)} completed goals, "
        f"against {dollars(usual)} for {len(like)} like them.",
        consequence=f"At the usual cost they would have come to {dollars(usual * len(goals))}, "
        f"and not {dollars(cost_of(goals))}.",
        change=f"Find what makes {kind.name} cost more, starting with {max(goals, key=lambda it: it.cost or 0).goal_id}"
        ", and cut what the result does not need.",
        evidence=list(map(_with_its_cost, goals)),
    )


def _with_its_cost(it: Work) -> str:
    return f"{it.place}: {dollars(it.cost or 0)}" + (f" in {counted(len(it.calls), 'call')}" if it.calls else "")


def costly_routines(works: Sequence[Work]) -> Iterator[Candidate]:
    """Yield a candidate for routine work that takes a good share of the money, and never fails or finds anything."""
    goals = [it for it in works if it.goal_id]
    total = cost_of(goals)
    for kind in _kinds(goals):
        runs, cost = kind.goals, cost_of(kind.goals)
        is_easy = all(it.is_routine and it.status == "completed" and not it.has_findings for it in runs)
        is_frequent = len(runs) >= MIN_ROUTINE_RUNS and len(sessions_of(runs)) >= MIN_SESSIONS
        is_costly = cost >= max(MIN_ROUTINE_COST, MIN_ROUTINE_SHARE * total)
        if is_easy and is_frequent and is_costly and median(_costs(runs)) >= MIN_COST_OF_A_RUN:
            yield citing(
                runs,
                Topic.CHEAPER_MODEL,
                kind.subject,
                title=f"Try a cheaper model for {kind.name}",
                problem=f"{capitalized(kind.name)} ran {len(runs)} times as routine work, with no failure or finding.",
                consequence=f"It cost {dollars(cost)}, or {cost / total:.0%} of the last {len(goals)} goals' cost.",
                change=f"Give {kind.name} to a cheaper model or a script, and go back if it starts to fail.",
                evidence=list(map(_with_its_cost, runs)),
            )


def repeated_reads(works: Sequence[Work]) -> Iterator[Candidate]:
    """Yield a candidate for each call whose large output was read again and again, though it had not changed."""
    by_call: dict[tuple[str | None, str], list[tuple[Work, LargeRead]]] = defaultdict(list)
    for work in works:
        for read in work.large_reads:
            by_call[work.project, read.call].append((work, read))
    for (_, call), reads in by_call.items():
        if needless := _read_again_in_one_context(reads):
            yield _reread(call, needless, "Read it once in a session, and after that only the part that is needed.")
        elif needless := _read_whole_by_each_goal(reads):
            yield _reread(call, needless, "Keep a short digest of it, or read only the part that is needed.")


def _context(work: Work) -> str | int:
    """Return what stands for one context window. Goals that named no session may each have had their own."""
    return work.id if work.session.startswith(DAY_PREFIX) else work.session


def _read_again_in_one_context(reads: Sequence[tuple[Work, LargeRead]]) -> list[tuple[Work, LargeRead]]:
    times = Counter((_context(work), read.output_key) for work, read in reads)
    again = [(work, read) for work, read in reads if times[_context(work), read.output_key] >= READS_IN_A_CONTEXT]
    return again if len({work.session for work, _ in again}) >= CONTEXTS else []


def _read_whole_by_each_goal(reads: Sequence[tuple[Work, LargeRead]]) -> list[tuple[Work, LargeRead]]:
    goals = Counter(key for _, key in {(work.id, read.output_key) for work, read in reads if read.size >= HUGE_OUTPUT})
    again = [(work, read) for work, read in reads if goals[read.output_key] >= HUGE_IN_GOALS]
    return again if len({work.session for work, _ in again}) >= MIN_SESSIONS else []


def _reread(call: str, reads: Sequence[tuple[Work, LargeRead]], change: str) -> Candidate:
    goals, times = list({work.id: work for work, _ in reads}.values()), Counter(work.id for work, _ in reads)
    sizes = {work.id: read.size for work, read in reads}
    return citing(
        goals,
        Topic.CONTEXT,
        slug(call),
        title=f"Stop reading the same output of `{call}`",
        tier=1,
        problem=f"`{call}` returned output that had not changed, in {len(reads)} calls over "
        f"{counted(len(sessions_of(goals)), 'session')}.",
        consequence=f"That put {sum(read.size for _, read in reads):,} characters into the context.",
        change=change,
        evidence=[f"{it.place}: {counted(times[it.id], 'read')} of {sizes[it.id]:,} characters" for it in goals],
    )
