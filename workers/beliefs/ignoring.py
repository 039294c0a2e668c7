"""Git's ignore rules, and those of `.ignore` files."""

import os
import re
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pathspec import GitIgnoreSpec

from hotwash.decoding import DAMAGE, NotText, decode

GITIGNORE, IGNORE = ".gitignore", ".ignore"
# A rule becomes a regular expression, whose time is a name's length to the power of its wildcards.
_MAX_WILDCARDS, _MAX_RULE_LENGTH = 4, 1000


def read_lines(path: Path) -> tuple[list[str], list[str]]:
    """Return an ignore file's lines, and a warning for each rule that is not text. Such a rule is left blank."""
    try:
        lines = decode(path.read_bytes()).text.splitlines() if path.is_file() else []
    except OSError:
        lines = []
    except NotText as error:
        lines = error.readable.splitlines()
    warnings = [
        f"{path}:{number}: the rule was left out, as it holds bytes that are not text; save the file as UTF-8"
        for number, line in enumerate(lines, 1)
        if DAMAGE in line and not line.startswith("#")
    ]
    return ["" if DAMAGE in line else line for line in lines], warnings


def _is_valid(line: str) -> bool:
    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):  # Git passes over these too.
        return False
    return True


def _is_too_costly(line: str) -> bool:
    if line.startswith("#"):
        return False
    wildcards = re.findall(r"\*+", line.lstrip("!").removeprefix("**/").removesuffix("/**"))
    return len(wildcards) > _MAX_WILDCARDS or len(line) > _MAX_RULE_LENGTH


def _compiled(lines: list[str]) -> GitIgnoreSpec:
    try:
        return GitIgnoreSpec.from_lines(lines)
    except (ValueError, re.error):
        return GitIgnoreSpec.from_lines(filter(_is_valid, lines))


@dataclass(frozen=True)
class Rules:
    """The ignore rules in force in a folder, and warnings about those that were left out."""

    files: tuple[tuple[bool, str, GitIgnoreSpec], ...] = ()
    """Each file's rules and folder, the strongest first: any `.ignore` before git's, and then the nearest."""
    warnings: tuple[str, ...] = ()

    def adding(self, file: Path, *, folder: str) -> "Rules":
        """Return these rules with those of an ignore file, whose patterns are relative to `folder`."""
        lines, warnings = read_lines(file)
        if not lines:
            return self
        warnings += [
            f"{file}:{number}: the rule was left out, as it has over {_MAX_WILDCARDS} wildcards "
            f"or {_MAX_RULE_LENGTH:,} characters"
            for number, line in enumerate(lines, 1)
            if _is_too_costly(line)
        ]
        spec = _compiled([line for line in lines if not _is_too_costly(line)])
        added = (file.name != IGNORE, os.path.join(folder, ""), spec)  # noqa: PTH118
        return Rules(tuple(sorted([added, *self.files], key=lambda it: it[0])), (*self.warnings, *warnings))

    def ignores(self, path: str) -> bool:
        """Tell whether an absolute path is ignored. A folder's path ends in a slash."""
        for _, prefix, spec in self.files:
            if (is_ignored := spec.check_file(path[len(prefix) :]).include) is not None:
                return is_ignored
        return False


def rules_above(root: Path) -> Rules:
    """Return the rules that a workspace inherits from the repository that it is in, if any.

    They are the user's, the repository's, and those of the folders between.
    """
    rules = Rules()
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), None)
    if top is None:
        return rules
    for file in (_users_excludes(), top / ".git" / "info" / "exclude"):
        rules = rules.adding(file, folder=str(top))
    for folder in (it for it in reversed(root.parents) if it.is_relative_to(top)):
        for name in (GITIGNORE, IGNORE):
            rules = rules.adding(folder / name, folder=str(folder))
    return rules


def _users_excludes() -> Path:
    with suppress(OSError, subprocess.SubprocessError):
        asking = ["git", "config", "--global", "--path", "core.excludesFile"]
        if named := subprocess.run(asking, capture_output=True, text=True, timeout=5).stdout.strip():
            return Path(named)
    return Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git", "ignore").expanduser()
