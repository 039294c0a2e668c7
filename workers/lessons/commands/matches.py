"""A compiled rule: whether a call breaks it, and what it matches in plain words."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from workers.judgement.shell import parse_shell
from workers.lessons.commands.conditions import Condition
from workers.lessons.commands.shapes import ProgramCall, Shape, calls_in, family

Layers = Sequence[ProgramCall]
"""One command: its wrappers from the outside in, and then its program."""
_SHAPES_NAMED = 4


class Fit(IntEnum):
    """How a command stands to a rule."""

    OBEYS = 0
    UNCLEAR = 1
    """It does what the rule names, but does not show whether the rule's condition holds."""
    BREAKS = 2


@dataclass(frozen=True)
class Match:
    """Commands that are forbidden, replaced by others, or allowed only with something."""

    acts: tuple[Shape, ...]
    instead: tuple[Shape, ...] = ()
    needs: tuple[Shape, ...] = ()
    """A command must have all of these."""
    conditions: tuple[Condition, ...] = ()

    @property
    def is_exact(self) -> bool:
        """Whether some call can be seen to break it."""
        return all(it.kind for it in self.conditions)

    def fit(self, layers: Layers) -> Fit:
        """Say how one command stands to this."""
        call = self._offending(layers)
        if call is None or (self.needs and all(any(map(need.fits, layers)) for need in self.needs)):
            return Fit.OBEYS
        seen = {it.holds_for(call) for it in self.conditions}
        return Fit.OBEYS if False in seen else Fit.UNCLEAR if None in seen else Fit.BREAKS

    def _offending(self, layers: Layers) -> ProgramCall | None:
        for call in layers:
            act = next((it for it in self.acts if _is_done_by(it, call)), None)
            # "Use `git push`, not `git push -f`" does not excuse the second for being a case of the first.
            if any(it.fits(call) and not (act and it.covers(act)) for it in self.instead):
                return None
            if act:
                return None if any(_is_as_good(call, it, act) for it in self.instead) else call
        return None

    def in_words(self) -> str:
        """Say what this matches."""
        words = _listed(self.acts, "or")
        if not self.acts[0].program:
            words = f"any command with {words}"
        if self.needs:
            words += f" without {_listed(self.needs, 'and')}"
        for it in self.conditions:
            words += f", where it names the {it.kind} {' or '.join(sorted(it.names))}"
        return words + (f" (use {_listed(self.instead, 'or')})" if self.instead else "")


@dataclass(frozen=True)
class Rule:
    """What a guardrail's text says about commands."""

    matches: tuple[Match, ...] = ()
    advised: tuple[Shape, ...] = ()
    """The commands, flags and variables that it asks for."""
    is_whole: bool = False
    """The matches cover all that it forbids."""

    def fit(self, commands: Sequence[Layers]) -> Fit:
        """Say how the worst of these commands stands to the matches."""
        return max((match.fit(it) for match in self.matches for it in commands), default=Fit.OBEYS)

    def accepts(self, layers: Layers) -> bool:
        """Whether a command is one that the rule asks for, or a harmless use of a program that it names."""
        is_advised = any(it.fits(call) for it in self.advised for call in layers)
        is_named = not self.programs().isdisjoint(family(call.program) for call in layers)
        return (is_advised or is_named) and self.fit([layers]) is Fit.OBEYS

    def has_its_prerequisite(self, commands: Sequence[Layers]) -> bool:
        """Whether the commands include the `make lint` of "never push without `make lint`"."""
        needs = (need for match in self.matches for need in match.needs if need.program)
        return any(need.fits(call) for need in needs for layers in commands for call in layers)

    def programs(self) -> set[str]:
        """Return the programs that it can match. An empty name stands for any."""
        return {family(act.program) for match in self.matches for act in match.acts}

    def may_be_named_in(self, line: str) -> bool:
        """Whether a line is worth parsing for this rule."""
        return any(program in line for program in self.programs())

    def in_words(self) -> list[str]:
        """Say what it matches exactly."""
        return [it.in_words() for it in self.matches if it.is_exact]


def commands_in(line: str) -> list[Layers]:
    """Read a shell line into what rules are matched against."""
    return [calls_in(it) for it in parse_shell(line)]


def _is_done_by(act: Shape, call: ProgramCall) -> bool:
    is_a_guess = not act.program and bool(act.flags & call.guessed)
    return act.fits(call) and not is_a_guess and not call.does_nothing(act)


def _is_as_good(call: ProgramCall, advised: Shape, act: Shape) -> bool:
    """Whether a call installs the advised program, or runs an environment's own `python` where `python3` is advised."""
    if advised.program == act.program or act.subcommands or act.flags:
        return False
    has_an_environment = bool(call.path) or any(it.endswith(" run") for it in call.wrappers)
    is_a_version = family(advised.program) == act.program and not act.path
    return call.installs(advised.program) or (is_a_version and has_an_environment)


def _listed(shapes: Sequence[Shape], joint: str) -> str:
    named = f" {joint} ".join(f"`{it.text}`" for it in shapes[:_SHAPES_NAMED])
    return named + (" and the like" if len(shapes) > _SHAPES_NAMED else "")
