"""Judge how a turn went by the tests and checks that it ran."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from hotwash.hook.turns import Call, HostTurn

Status = Literal["completed", "failed", "uncertain"]

_MAX_READ = 4000
_HARD_RECOVERY_FAILURES = 3
_QUOTED = re.compile(r"""(?s)<<-?\s*['"]?(\w++).*?(?:\n[ \t]*+\1\b|\Z)|'[^']*+'|"(?:[^"\\]|\\.)*+"?""")
_SEPARATOR = re.compile(r"(&&|\|\||[|;\n])")
_WRAPPER = re.compile(
    r"\w+=.*|-.*|\d+[smh]?|env|time|timeout|sudo|xvfb-run|uvx?|poetry|pdm|hatch|pipenv|bundle|npx|bunx|exec|run"
    r"|python[\d.]*|coverage|bash|sh|php"
)
_RUNNER = (
    r"(?:npm|pnpm|yarn|bun|deno|node|cargo|go|make|just|task|rake|rails|mix|dotnet|swift|flutter|dart|zig|bazel|sbt"
    r"|mvnw?|gradlew?|composer|artisan|manage\.py|playwright|cypress)(?: (?:run|exec|clean|-\S+(?: [^\s-]\S*)??)){0,6}"
)
_TESTS = re.compile(
    rf"(?:(?:{_RUNNER} )?(?:pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|bats)"
    rf"|{_RUNNER} (?:--)?(?:tests?|nextest|spec|verify|e2e)(?:[:_-]\S+)?"
    r"|(?:(?:run[_-]?)?tests?|test_\w+)\.(?:sh|py))(?: |$)"
)
_OTHER_CHECKS = re.compile(
    rf"(?:(?:{_RUNNER} )?(?:mypy|pyright|tsc|eslint|flake8|pylint|rubocop|shellcheck|golangci-lint|pre-commit run"
    r"|(?:ruff|ty|biome) check)"
    rf"|{_RUNNER} (?:lint|check|type-?check|build|compile|vet|clippy)(?:[:_-]\S+)?|make(?: -j\d*| all)*$)(?: |$)"
)
_RUNS_NOTHING = frozenset({"--version", "--help", "-h", "--collect-only", "--co", "--list"})
_SHELL_EDIT = re.compile(r"(?:sed|perl)(?: -\w+)* -\w*i|git apply|patch |cat >")
_FAILED = re.compile(
    r"(?m)\b[1-9]\d{0,9} (?:failed|failing|failures?|errors?)\b|^(?:--- )?FAIL(?:ED)?\b|^error(?:\[\w+\])?:|: error\b"
    r"|^make: \*\*\*|^npm (?:ERR!|error)|BUILD FAIL"
)
_PASSED = re.compile(
    r"(?m)\b[1-9]\d{0,9} (?:passed|passing)\b|^(?:OK|ok|PASS)\b|\b0 (?:errors|failures)\b|All checks passed|^Success\b"
    r"|BUILD SUCCESS"
)
_NEVER_STARTED = re.compile(r"command not found|^Exit code 12[67]\b")


class _Run(NamedTuple):
    """A run of tests or of another check. `passed` is None where its result does not show."""

    is_test: bool
    passed: bool | None


def status_of(turn: HostTurn) -> Status:
    """Return what the last check after the last edit showed. A linter that passes does not undo tests that failed."""
    runs: list[_Run] = []
    for event in (it for call in turn.calls for it in _edits_and_runs(call)):
        if event is None:
            runs.clear()
        else:
            runs.append(event)
    last_tests = [it for it in runs if it.is_test][-1:]
    if turn.cut_short or not runs:
        return "uncertain"
    if any(it.passed is False for it in (*last_tests, runs[-1])):
        return "failed"
    return "completed" if runs[-1].passed else "uncertain"


def recovered_the_hard_way(turn: HostTurn) -> bool:
    """Whether several commands failed, and the turn still ended with checks that passed."""
    failures = sum(bool(it.command) and not it.ok and not it.refused for it in turn.calls)
    return failures >= _HARD_RECOVERY_FAILURES and status_of(turn) == "completed"


def _edits_and_runs(call: Call) -> Iterator[_Run | None]:
    """Yield each check that a call ran, and None for each edit."""
    if call.refused:
        return
    if call.edits and call.ok:
        yield None
    pieces = _SEPARATOR.split(_QUOTED.sub("_", call.command.replace("\\\n", " ").strip()))
    for place in range(0, len(pieces), 2):
        command = _without_wrappers(pieces[place][:_MAX_READ])
        is_test = bool(_TESTS.match(command))
        if _SHELL_EDIT.match(command):
            yield None
        elif (is_test or _OTHER_CHECKS.match(command)) and _RUNS_NOTHING.isdisjoint(command.split()):
            after = range(place + 1, len(pieces), 2)
            hidden = call.status_hidden or any(pieces[it] != "&&" for it in after)
            yield _Run(is_test, _passed(call, hides_status=hidden, is_last=not after and not call.status_hidden))


def _without_wrappers(command: str) -> str:
    """Reduce `CI=1 uv run .venv/bin/pytest -q` to `pytest -q`."""
    words = command.strip("() \t").split()
    for place, word in enumerate(words):
        if not _WRAPPER.fullmatch(word) and not _WRAPPER.fullmatch(program := word.rpartition("/")[2]):
            return " ".join([program, *words[place + 1 :]])
    return ""


def _passed(call: Call, *, hides_status: bool, is_last: bool) -> bool | None:
    if call.output is None or call.in_background:
        return None
    if call.ok and not hides_status:
        return True
    end = call.output[-_MAX_READ:]
    if _FAILED.search(end):
        return False
    if is_last:
        return None if _NEVER_STARTED.search(end) else False
    return True if _PASSED.search(end) else None
