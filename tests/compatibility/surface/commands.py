"""List the commands, with their flags and arguments."""

from enum import Enum
from typing import Literal, get_args, get_origin

import typer

from tests.compatibility.surface.listing import REQUIRED
from workers.interfaces.cli import app


def commands():
    """Yield an item for each command, flag and argument."""
    return _of_command(("commands",), typer.main.get_command(app._build(app.COMMANDS)))


def _of_command(path, command):
    is_runnable = not hasattr(command, "commands") or command.invoke_without_command
    yield path, {"runs"} if is_runnable else set()
    arguments = [it for it in command.params if it.param_type_name == "argument"]
    for it in command.params:
        facts = {f"={value}" for value in _choices(it.type_descriptor.annotation)}
        facts |= {REQUIRED} if it.required else set()
        facts |= {"many"} if it.multiple or it.nargs == -1 else set()
        if it in arguments:
            # A script knows an argument by its place, and never by its name.
            yield (*path, f"argument {arguments.index(it) + 1}"), facts
        else:
            facts.add(f"takes {0 if it.is_flag else it.nargs}")
            yield from (((*path, flag), facts) for flag in (*it.opts, *it.secondary_opts))
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from _of_command((*path, name), subcommand)


def _choices(annotation):
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        return [it.value for it in annotation]
    return [value for inner in get_args(annotation) for value in _choices(inner)]
