"""Pair each failed call with the agent's next similar call that worked, and take the difference as its fix."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hotwash.experience import SHELL, Step
from workers.lessons.fixes.calls import Invocation, Role, ToolCall
from workers.lessons.fixes.differences import OTHER, Difference, FailedOutput, between, preparation, substitute
from workers.lessons.fixes.errors import Error, last_error_in
from workers.lessons.fixes.repairs import Kind, Repair

# These bound the work for one goal, whatever its size.
MAX_STEPS, MAX_FAILURES, MAX_FIXES = 500, 100, 10
# A recovery takes a few tries. Looking around in between counts only towards the second bound.
_MAX_TRIES, _MAX_STEPS_TO_RECOVER = 8, 25
_MAX_QUOTED_LENGTH = 200
_WORD = re.compile(r"\w+")
_MAKES_AN_ENVIRONMENT = re.compile(r"\b(?:venv|virtualenv|create)\b")


class Fix(NamedTuple):
    """An error, and the change after which the call worked."""

    error: Error
    repair: Repair
    setting: str
    """The `Invocation.setting` of the command that failed."""


class Run(NamedTuple):
    """A goal's calls that ran, the places of those with an error, and the fixes that the agent found."""

    calls: Sequence[ToolCall]
    failures: Sequence[int]
    fixes: Sequence[Fix]


def mine(steps: Sequence[Step]) -> Run:
    """Read a goal's steps, and find each fix in them once."""
    calls = [ToolCall(it.tool, it.input, it.output or "", ok=it.ok) for it in steps[-MAX_STEPS:] if not it.refused]
    failures = [place for place, call in enumerate(calls) if call.error][:MAX_FAILURES]
    fixes: dict[tuple[str, str], Fix] = {}
    for fix in filter(None, (_fix_for(calls, place) for place in failures)):
        fixes.setdefault((fix.error.signature, fix.repair.key), fix)
    return Run(calls, failures, list(fixes.values())[:MAX_FIXES])


def suspects(call: ToolCall, error: Error) -> list[Invocation]:
    """Return the commands of a failed call that may have given its error."""
    blamed = [
        it
        for it in call.invocations
        if it.program and (error.quote.startswith(f"{it.program}:") or error.missing in it.launcher.split())
    ]
    working = [it for it in call.invocations if it.role is Role.WORKS]
    looking = [it for it in call.invocations if it.role is Role.LOOKS and it.program not in ("cd", "echo")]
    return blamed[:1] or working or looking


def following(calls: Sequence[ToolCall], place: int) -> Iterator[ToolCall]:
    """Yield the calls within which a failure is recovered from. An edit ends them, as it may be the real fix."""
    tries = 0
    for call in calls[place + 1 : place + 1 + _MAX_STEPS_TO_RECOVER]:
        if tries == _MAX_TRIES or (call.edits and (call.ok or call.tool == SHELL)):
            return
        tries += call.tool == calls[place].tool and not call.only_looks
        yield call


def _fix_for(calls: Sequence[ToolCall], place: int) -> Fix | None:
    failed = calls[place]
    if not failed.error or not (blamed := suspects(failed, failed.error)):
        return None
    failure, earlier = FailedOutput(failed.error, _own_output(failed.output, failed.error, blamed)), list[ToolCall]()
    for call in following(calls, place):
        if call.only_looks and blamed[0].role is Role.WORKS:
            continue
        may_retry = call.tool == failed.tool and any(_may_retry(it, call, failed.error) for it in blamed)
        pairs = _pairs(blamed, call, failure) if may_retry else []
        if pairs and call.fails_with(failed.error):
            return None  # That failure is closer to the fix, and is mined in its turn.
        if pairs and call.worked:
            differences = [*_changes(blamed, pairs, failure), *_in_between(failed, pairs, earlier, call, failure)]
            repair = _the_cause(differences)
            is_same_work = all(it.operands == twin.operands or it.runs_tests for it, twin in pairs)
            if repair and (is_same_work or repair.is_general or repair.kind is not Kind.PREPARE):
                setting = next((it.setting for it in blamed if it.action == repair.action), "")
                return Fix(failed.error, _with_its_making(repair, [*earlier, call]), setting)
            if len(pairs) == len(blamed) and all(it.words == twin.words for it, twin in pairs):
                return None
        earlier.append(call)
    return None


def _own_output(output: str, error: Error, blamed: Sequence[Invocation]) -> str:
    """Return the output that bears on an error. Of several programs, an earlier one may have printed its own."""
    if len({it.program for it in blamed}) == 1:
        return output
    if last_error_in(output) == error:
        return "\n".join(output.strip().splitlines()[-2:])
    return output[max(output.find(error.quote[:20]), 0) :].partition("\n\n")[0]


def _may_retry(failed: Invocation, call: ToolCall, error: Error) -> bool:
    """Whether a call is worth parsing: it may attempt the same, and it either got through or has the same error."""
    if failed.script:
        last_words = _WORD.findall(failed.script[-200:])[1:]
        is_near = call.may_run(failed.action) and (bool(error.missing) or all(it in call.command for it in last_words))
    else:
        has_its_words = all(word in call.command for word in failed.words[:3] or failed.action.split()[1:][-1:])
        is_near = call.may_run(failed.action) or has_its_words or (failed.runs_tests and call.may_run_tests)
    return is_near and (call.ok or call.worked or call.fails_with(error))


def _pairs(blamed: Sequence[Invocation], call: ToolCall, failure: FailedOutput) -> list[tuple[Invocation, Invocation]]:
    """Pair each suspect with its counterpart in a later call, where it has one."""
    pairs, free = [], list(call.invocations)
    for it in blamed:
        same = [other for other in free if other.action == it.action and _is_similar(it, other, failure)]
        twin = max(same, key=lambda other: len(set(it.words) & set(other.words)), default=None)
        if twin is None and len(blamed) == 1:
            twin = next((other for other in free if other.action != it.action and substitute(it, other, failure)), None)
        if twin:
            pairs.append((it, twin))
            free.remove(twin)
    return pairs


def _is_similar(failed: Invocation, other: Invocation, failure: FailedOutput) -> bool:
    """Whether another command with the same action attempts the same thing, as far as this error goes."""
    missing = failure.error.missing
    if failed.script != other.script:
        return bool(missing) and (missing in failed.launcher.split() or missing in other.script)
    return other.role is failed.role


def _changes(
    blamed: Sequence[Invocation], pairs: Sequence[tuple[Invocation, Invocation]], failure: FailedOutput
) -> Iterator[Difference]:
    if len(pairs) < len(blamed):
        yield OTHER  # The command that failed may be one that was left out.
    for failed, worked in pairs:
        if failed.action == worked.action:
            yield from between(failed, worked, failure)
        else:
            yield substitute(failed, worked, failure) or OTHER


def _in_between(
    failed: ToolCall,
    pairs: Sequence[tuple[Invocation, Invocation]],
    earlier: Sequence[ToolCall],
    worked: ToolCall,
    failure: FailedOutput,
) -> Iterator[Difference]:
    """Yield what was done between two attempts, and at the start of the second."""
    suspect, twins = pairs[0][0], [twin for _, twin in pairs]
    done_before = {it.text for it in failed.invocations}
    opening = worked.invocations[: max(map(worked.invocations.index, twins))]
    own = [(it, True) for it in opening if it not in twins and it.role is not Role.ACTIVATES]
    earlier = [it for it in earlier if not it.only_looks]
    for call in earlier:
        if [it.program for it in call.invocations] == ["cd"] and call.ok and (folder := call.invocations[0].operands):
            yield Difference(Repair(Kind.FOLDER, suspect.action, folder[0])) if failure.is_about_a_place else OTHER
    for it, ran in [*((it, call.worked) for call in earlier for it in _lasting(call)), *own]:
        is_a_retry = it.action == suspect.action and (not ran or set(suspect.words) <= set(it.words))
        if not suspect.program:
            yield from [OTHER] * (it.role is Role.WORKS and bool(it.program))
        elif it.text not in done_before and not is_a_retry:
            yield from filter(None, [preparation(suspect, it, failure, worked=ran)])


def _lasting(call: ToolCall) -> Sequence[Invocation]:
    """Return a call's commands, without an activation that only served the others."""
    works = any(it.role is not Role.ACTIVATES and it.program != "cd" for it in call.invocations)
    return [it for it in call.invocations if not (works and it.role is Role.ACTIVATES)]


def _the_cause(differences: Sequence[Difference]) -> Repair | None:
    """Return the one change that explains a success: the only one, or the only one that the error speaks of."""
    named = [it for it in differences if it.is_named]
    candidates = named or differences
    repairs = [it.repair for it in candidates if it.repair]
    if len(repairs) < len(candidates) or len({it._replace(action="").key for it in repairs}) != 1:
        return None
    repair = repairs[0]
    quoted = "".join((repair.action, repair.new, repair.old, repair.name))
    is_quotable = len(quoted) <= _MAX_QUOTED_LENGTH and quoted.isprintable() and "`" not in quoted
    return repair if is_quotable else None


def _with_its_making(repair: Repair, calls: Sequence[ToolCall]) -> Repair:
    """Add to an activation the command that made its environment, where that was part of the recovery."""
    if repair.kind is not Kind.ACTIVATE:
        return repair
    made = (it.text for call in calls for it in call.invocations if _MAKES_AN_ENVIRONMENT.search(it.action))
    return repair._replace(old=next((it for it in made if len(it) < 100 and it.isprintable() and "`" not in it), ""))
