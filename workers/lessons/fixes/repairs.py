"""The change that got a failed call through, and whether another call has made it."""

import json
import re
import shlex
from collections.abc import Sequence
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from hotwash.experience import SHELL
from workers.judgement.shell import is_flag
from workers.lessons.fixes.calls import Invocation, ToolCall


class Kind(StrEnum):
    """What was changed."""

    ADD_FLAG = "add_flag"
    DROP_FLAG = "drop_flag"
    VARIABLE = "variable"
    WRAPPER = "wrapper"
    LAUNCHER = "launcher"
    PROGRAM = "program"
    WORD = "word"
    FOLDER = "folder"
    ACTIVATE = "activate"
    PREPARE = "prepare"
    ADD_ARGUMENT = "add_argument"
    DROP_ARGUMENT = "drop_argument"
    ARGUMENT = "argument"
    ARGUMENT_FORM = "argument_form"


class Repair(NamedTuple):
    """One change to a call, or one command to run before it."""

    kind: Kind
    action: str
    """What had failed, such as `pip install`, or a tool's name."""
    new: str = ""
    old: str = ""
    name: str = ""
    """The argument that changed, or the action that takes the failed one's place or comes before it."""
    is_general: bool = False
    """The error names the very thing that this supplies, so it holds for any command with that error."""

    @property
    def key(self) -> str:
        """What two runs must share to agree, however each spelled it."""
        action = "" if self.is_general else self.action
        if self.kind is Kind.PREPARE:
            words = sorted({word for it in invocations_in(self.new) for word in it.words})
            return json.dumps([self.kind, action, self.name, words, "sudo " in self.new])
        old = "" if self.kind in (Kind.PROGRAM, Kind.ACTIVATE) else self.old
        new = "" if self.kind is Kind.PROGRAM else flat_words(self.new) if self.kind is Kind.ADD_FLAG else self.new
        return json.dumps([self.kind, action, self.name, old, new])

    def targets_in(self, call: ToolCall) -> list[Invocation]:
        """Return the commands of a call that still lack this change."""
        same = [it for it in call.invocations if it.action == self.action]
        if self.kind is Kind.PREPARE and self.is_run_in(call):
            return []
        candidates = same or (call.invocations if self.is_general else [])
        return [it for it in candidates if self._has_the_old(it) and not self.is_made_in(it)]

    def is_run_in(self, call: ToolCall) -> bool:
        """Whether a call runs the command that this repair puts first."""
        if not (found := call.may_run(self.name) and [it for it in call.invocations if it.action == self.name]):
            return False
        wanted = {word for it in invocations_in(self.new) if it.action == self.name for word in it.operands}
        return any(wanted <= set(it.operands) for it in found)

    def is_made_in(self, it: Invocation) -> bool:
        """Whether a command has this change. One that is run beforehand never shows in the command itself."""
        match self.kind:
            case Kind.ADD_FLAG:
                return set(flat_words(self.new)) <= set(split_values(it.words))
            case Kind.VARIABLE:
                return all(
                    word.partition("=")[0] in it.variables for word in _split(self.new)
                ) and not self._has_old_value(it)
            case Kind.WRAPPER | Kind.LAUNCHER:
                return f" {self.new} " in f" {it.launcher} "
            case Kind.PROGRAM:
                return it.action == self.name
            case Kind.WORD:
                return self.new in (*it.words, *it.head.split())
            case Kind.FOLDER:
                return it.folder == self.new
            case Kind.ACTIVATE:
                return it.activated.split()[1:] == self.new.split()[1:]
            case Kind.DROP_FLAG | Kind.DROP_ARGUMENT:
                return not self._has_the_old(it)
            case Kind.ADD_ARGUMENT:
                return self.name in it.arguments
            case Kind.ARGUMENT:
                return as_json(it.arguments.get(self.name)) == self.new
            case Kind.ARGUMENT_FORM:
                return form_of(it.arguments.get(self.name)) == self.new
        return False

    def _has_old_value(self, it: Invocation) -> bool:
        return any(f"{name}={value}" == self.old for name, value in it.variables.items())

    def _has_the_old(self, it: Invocation) -> bool:
        match self.kind:
            case Kind.DROP_FLAG | Kind.WORD:
                return self.old in (*it.words, *split_values(it.words), *it.head.split())
            case Kind.LAUNCHER:
                return f" {self.old} " in f" {it.launcher} "
            case Kind.DROP_ARGUMENT:
                return self.name in it.arguments
            case Kind.ARGUMENT:
                return as_json(it.arguments.get(self.name)) == self.old
            case Kind.ARGUMENT_FORM:
                return form_of(it.arguments.get(self.name)) == self.old
        return True


@lru_cache(maxsize=1000)
def invocations_in(text: str) -> Sequence[Invocation]:
    """Read the command that a repair quotes."""
    return ToolCall(SHELL, text).invocations


def split_values(words: Sequence[str]) -> list[str]:
    """Write `--jobs=1` as two words, so that it equals `--jobs 1`."""
    return [part for word in words for part in (word.split("=", 1) if is_flag(word) else [word])]


def flat_words(text: str) -> list[str]:
    """Return the flags and values that a repair quotes."""
    return split_values(_split(text))


def _split(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:
        return text.split()


def as_json(value: object) -> str:
    """Write an argument's value as it is compared and quoted."""
    return json.dumps(value, ensure_ascii=False, sort_keys=True, default=str)


def form_of(value: object) -> str:
    """Write a value with `#` for its digits, as an id or a date holds for one task only."""
    return re.sub(r"\d", "#", re.sub(r"\d{5,}", "0", as_json(value)))
