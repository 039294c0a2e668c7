"""Find the annotations in a workspace. Links are not followed."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from hotwash.decoding import DAMAGE
from hotwash.errors import HotwashError
from hotwash.json_input import storable
from workers.beliefs.annotations import Malformed, marked_lines, parse_annotation
from workers.beliefs.entries import Entry
from workers.beliefs.ignoring import GITIGNORE, IGNORE, Rules, read_lines, rules_above

_CODE = "rs cs fs fsx fsi ts tsx js jsx py rb go java swift c h cpp hpp lua sql hs sh ps1 psm1"
_MARKUP = "yml yaml toml html htm xml"
_NOT_SOURCE = "target node_modules .git dist build .next .venv venv tests fixtures benches docs"
EXTENSIONS, SKIPPED_FOLDERS = frozenset(f"{_CODE} {_MARKUP}".split()), frozenset(_NOT_SOURCE.split())
MAX_FILE_BYTES = 64 * 1024 * 1024
_FIRST_READ = 64 * 1024


@dataclass
class Scan:
    """The entries that a workspace or a research file holds, and what went wrong in reading it."""

    entries: list[Entry] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    """The places that could not be read, as prefixes: `file:` or `folder/`. Nothing in them is withdrawn."""


def scan_workspace(workspace: Path) -> Scan:
    """Read the annotations in all source files under a folder, but for those that are ignored."""
    root = workspace.resolve()
    if not root.is_dir():
        raise HotwashError(f"The workspace {workspace} is not a folder.")
    return _Scanner(root).run()


class _Scanner:
    def __init__(self, root: Path) -> None:
        self._root, self._scan = root, Scan()
        self._prefix_length = len(str(root).rstrip("/")) + 1
        lines, warnings = read_lines(root / ".assumptionignore")
        self._scan.warnings += map(storable, warnings)
        listed = map(str.strip, lines)
        self._substrings = [".md", *(line for line in listed if line and not line.startswith("#"))]

    def run(self) -> Scan:
        folders = [(str(self._root), above := rules_above(self._root))]
        self._scan.warnings += map(storable, above.warnings)
        while folders:
            folders += reversed(self._read_folder(*folders.pop()))
        return self._scan

    def _is_skipped(self, path: str, rules: Rules) -> bool:
        relative = path[self._prefix_length - 1 :]
        return any(part in relative for part in self._substrings) or rules.ignores(path)

    def _could_not_read(self, place: str, why: str | None) -> None:
        self._scan.unread.append(storable(place))
        self._scan.warnings.append(f"{storable(place).rstrip(':') or self._root} was not read: {why}")

    def _read_folder(self, folder: str, rules: Rules) -> list[tuple[str, Rules]]:
        """Read a folder's files, and return its subfolders, each with the rules that it inherits."""
        try:
            with os.scandir(folder) as listing:
                items = {item.name: item for item in listing}
        except OSError as error:
            self._could_not_read(f"{folder}/"[self._prefix_length :], error.strerror)
            return []
        if not items and folder == str(self._root):  # It may be an unmounted disk, so nothing is withdrawn.
            self._scan.unread.append("")
        inherited = len(rules.warnings)
        for name in (name for name in (GITIGNORE, IGNORE) if name in items):
            rules = rules.adding(Path(folder, name), folder=folder)
        self._scan.warnings += map(storable, rules.warnings[inherited:])
        inner = []
        for name in sorted(items):
            item = items[name]
            if item.is_dir(follow_symlinks=False):
                if name not in SKIPPED_FOLDERS and not self._is_skipped(f"{item.path}/", rules):
                    inner.append((item.path, rules))
            elif "." in name and name.rpartition(".")[2] in EXTENSIONS and item.is_file(follow_symlinks=False):
                self._read_file(item.path, rules)
        return inner

    def _read_file(self, path: str, rules: Rules) -> None:
        """Add a file's annotations to the scan. The ignore rules come second, as reading is quicker than matching."""
        try:
            lines = list(marked_lines(_contents(path)))
        except OSError as error:
            if not self._is_skipped(path, rules):
                self._could_not_read(f"{path[self._prefix_length :]}:", error.strerror)
            return
        if not lines or self._is_skipped(path, rules):
            return
        if damaged := next((number for number, line in lines if DAMAGE in line), None):
            why = f"line {damaged} holds bytes that are not text; save the file as UTF-8"
            self._could_not_read(f"{path[self._prefix_length :]}:", why)
            return
        for number, line in lines:
            place = storable(f"{path[self._prefix_length :]}:{number}")
            try:
                self._scan.entries += filter(None, [parse_annotation(storable(line), place=place)])
            except Malformed as error:
                self._scan.warnings.append(f"{place}: the annotation was left out, as {error}")


def _contents(path: str) -> bytes:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        data = os.read(descriptor, _FIRST_READ)
        if len(data) < _FIRST_READ:
            return data
        if (size := os.fstat(descriptor).st_size) > MAX_FILE_BYTES:
            raise OSError(0, f"it is over {MAX_FILE_BYTES // 2**20} MiB")
        return data + os.read(descriptor, size)
    finally:
        os.close(descriptor)
