"""Finds the program behind wrappers such as `sudo`, `timeout 5` and `python -m`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_PYTHON = re.compile(r"python[0-9.]*|py|pypy3?")
_MOST_WRAPPERS = 12
# Where a line is broken or cut, the parser takes these for programs.
_KEYWORDS = frozenset({"if", "then", "elif", "else", "fi", "while", "until", "do", "done", "esac", "{", "}", "!"})
# Each wrapper, with those of its flags that take a value.
_WRAPPERS = {
    "sudo": "-u -g -h -p -C -D -R -T -U --user --group --chdir",
    "doas": "-u -C",
    "env": "-u -C --unset --chdir",
    "time": "-f -o",
    "timeout": "-s -k --signal --kill-after",
    "gtimeout": "-s -k --signal --kill-after",
    "nice": "-n",
    "ionice": "-c -n",
    "nohup": "",
    "setsid": "",
    "stdbuf": "-i -o -e",
    "exec": "-a",
    "command": "",
    "builtin": "",
    "watch": "-n --interval",
    "xargs": "-I -n -P -L -d -a -E -s",
    "xvfb-run": "-s -n",
    "npx": "-p --package",
    "pnpx": "",
    "bunx": "-p --package",
    "uvx": "-p --python --from --with",
    "uv run": "-p -w --python --with --project --directory --extra --group --package --env-file --with-requirements",
    "poetry run": "",
    "pipenv run": "",
    "pdm run": "",
    "hatch run": "",
    "pipx run": "--spec",
    "conda run": "-n -p --name --prefix",
    "mamba run": "-n -p --name --prefix",
    "micromamba run": "-n -p --name --prefix",
    "bundle exec": "",
    "npm exec": "-p -w --package --workspace",
    "pnpm exec": "",
    "pnpm dlx": "",
    "yarn exec": "",
    "yarn dlx": "",
}


class Unwrapped(NamedTuple):
    """A command's words, as its wrappers, the variables that they set, and the program with its arguments."""

    wrappers: tuple[str, ...]
    variables: dict[str, str]
    words: tuple[str, ...]


def program_name(word: str) -> str:
    """Return a program's name without its folder."""
    return word.rpartition("/")[2] or word


def unwrap(words: Sequence[str]) -> Unwrapped:
    """Take the wrappers off a command. One that wraps nothing, as in `env` or `command -v git`, is the program."""
    wrappers: list[str] = []
    variables: dict[str, str] = {}
    for _ in range(_MOST_WRAPPERS):
        if words and words[0] in _KEYWORDS:
            words = words[1:]
        elif words and (assigned := ASSIGNMENT.fullmatch(words[0])):
            variables[assigned[1]] = assigned[2]
            words = words[1:]
        elif words and (wrapped := _wrapped(words)):
            wrapper, start = wrapped
            wrappers.append(wrapper)
            variables |= {found[1]: found[2] for word in words[:start] if (found := ASSIGNMENT.fullmatch(word))}
            words = words[start:]
        else:
            break
    return Unwrapped(tuple(wrappers), variables, tuple(words))


def _wrapped(words: Sequence[str]) -> tuple[str, int] | None:
    """Name the wrapper that the words start with, and the place of the command that it runs."""
    name = program_name(words[0])
    if _PYTHON.fullmatch(name):
        at = _after_flags(words, 1, ["-W", "-X"], stop="-m")
        return (f"{name} -m", at + 1) if at + 1 < len(words) and words[at] == "-m" else None
    if len(words) > 1 and f"{name} {words[1]}" in _WRAPPERS:
        name = f"{name} {words[1]}"
    if name not in _WRAPPERS or (name == "command" and {"-v", "-V"} & set(words[1:2])):
        return None
    at = _after_flags(words, len(name.split()), _WRAPPERS[name].split()) + name.endswith("timeout")
    while at < len(words) and ASSIGNMENT.fullmatch(words[at]):
        at += 1
    return (name, at) if at < len(words) else None


def _after_flags(words: Sequence[str], at: int, with_value: list[str], stop: str = "") -> int:
    while at < len(words) and words[at].startswith("-") and words[at] != stop:
        at += 2 if words[at] in with_value else 1
    return at
