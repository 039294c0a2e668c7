"""Find and read the files to import. The service may be on another machine, so it is sent their content."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from hotwash.decoding import NotText, decode
from hotwash.errors import HotwashError
from hotwash.projects import repository_project
from workers.lessons.files import hosts
from workers.lessons.files.hosts import JSON_LINES, MARKDOWN
from workers.lessons.files.requests import MAX_FILES, Place

MAX_BYTES = 16 * 2**20
_NOT_SEARCHED = {"node_modules", "__pycache__", "site-packages", "venv", "vendor", "target", "dist"}
_HIDDEN_BUT_SEARCHED = {".claude", ".cursor", ".github"}
_INCLUDES_AGENTS_MD = re.compile(rb"(?im)(?:^|\s|\xef\xbb\xbf|\xff\xfe)@(?:\.\.?/)?AGENTS\.md\b")


@dataclass
class Gathered:
    """The files under one path, as the import's route takes them."""

    repository: str | None
    folder: str | None = None
    files: list[dict[str, object]] = field(default_factory=list)
    rejected: list[Place] = field(default_factory=list)


def gather(given: Path) -> Gathered:
    """Read a file, or the files of a folder. Of a whole repository, only the instruction files are read."""
    if not given.exists():
        raise HotwashError(f"{given} does not exist. Name a Markdown or JSON Lines file, or a folder of them.")
    path = given.resolve() if given.is_dir() else given.absolute().parent.resolve() / given.name
    root = None if _users_host(path) else repository_root(path)
    gathered = Gathered(repository_project(str(root)) if root else None)
    found = [path]
    if path.is_dir():
        gathered.folder = _name(path, root)
        found = [it for it in _walk(path) if _is_wanted(it, is_whole_repository=path == root)]
        if not found and path == root:
            raise HotwashError(f"{given} has no CLAUDE.md or AGENTS.md. Name a file, or a folder of notes.")
    if len(found) > MAX_FILES or sum(it.stat().st_size for it in found if it.is_file()) > MAX_BYTES:
        raise HotwashError(
            f"{given} is over the limit of {MAX_FILES:,} files or {MAX_BYTES >> 20} MiB. Import it in parts."
        )
    for file in found:
        _read_into(gathered, file, _name(file, root), root)
    return gathered


def missing(given: Path, names: Iterable[str]) -> list[str]:
    """Return those of the files that were imported from a folder which no longer exist."""
    path = given.resolve()
    root = None if _users_host(path) else repository_root(path)
    return [it for it in names if not (root / it if root else Path(it).expanduser()).exists()]


def _read_into(gathered: Gathered, file: Path, name: str, root: Path | None) -> None:
    try:
        with file.open("rb") as stream:
            text = decode(stream.read(MAX_BYTES + 1)).text
    except (NotText, OSError) as error:
        reason = f"{error}; save the file as UTF-8" if isinstance(error, NotText) else str(error.strerror)
        gathered.rejected.append(Place(file=name, line=getattr(error, "line", 1), reason=reason))
    else:
        gathered.files.append({"path": name, "text": text, "loaded_by": _hosts_that_load(file, root)})


def repository_root(path: Path) -> Path | None:
    """Return the top folder of the working tree that holds a path."""
    return next((it for it in (path, *path.parents) if (it / ".git").exists()), None)


def _walk(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        searched = (it for it in folders if it in _HIDDEN_BUT_SEARCHED or not (it[0] == "." or it in _NOT_SEARCHED))
        folders[:] = sorted(it for it in searched if not Path(parent, it, ".git").exists())
        yield from (Path(parent, it) for it in sorted(names))


def _is_wanted(file: Path, *, is_whole_repository: bool) -> bool:
    if is_whole_repository:
        return file.suffix.lower() in MARKDOWN and hosts.is_instruction_file(file.as_posix())
    return file.suffix.lower() in (*MARKDOWN, *JSON_LINES) and not file.name.startswith(".")


def _name(path: Path, root: Path | None) -> str:
    """Return a path as the bank knows it, which is the same in every clone."""
    if root:
        return "/".join(path.relative_to(root).parts)
    home = Path.home().resolve()
    return "/".join(["~", *path.relative_to(home).parts]) if path.is_relative_to(home) else path.as_posix()


def _users_host(path: Path) -> str | None:
    """Return the host whose settings for all projects hold a path."""
    folders = {hosts.CLAUDE_CODE: ("CLAUDE_CONFIG_DIR", "~/.claude"), hosts.CODEX: ("CODEX_HOME", "~/.codex")}
    for host, (variable, default) in folders.items():
        if path.is_relative_to(Path(os.environ.get(variable) or default).expanduser().resolve()):
            return host
    return None


def _hosts_that_load(file: Path, root: Path | None) -> list[str]:
    if hosts.is_claudes(file.as_posix()):
        is_linked = file.parent == (root or file.parent) and _is_same(file, file.with_name("AGENTS.md"))
        return [hosts.CLAUDE_CODE, *([hosts.CODEX] if is_linked else [])]
    if file.name.lower() not in hosts.AGENTS_FILES:
        return []
    if host := _users_host(file):
        return [host] if host == hosts.CODEX else []
    # Codex reads a subfolder's file only when it is started there.
    is_overridden = file.name.lower() == "agents.md" and file.with_name("AGENTS.override.md").exists()
    for_codex = file.parent == (root or file.parent) and not is_overridden
    return [*([hosts.CLAUDE_CODE] if _claude_reads(file, root) else []), *([hosts.CODEX] if for_codex else [])]


def _claude_reads(file: Path, root: Path | None) -> bool:
    """Whether Claude Code reads an AGENTS.md: it has no file of its own there, or that one links to or includes it."""
    if file.name.lower() != "agents.md":
        return False
    names = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")
    own = [it for name in names if (it := file.parent / name).is_file()]
    if not own:
        return not (root and any((root / name).is_file() for name in names))
    return any(_is_same(it, file) or _INCLUDES_AGENTS_MD.search(it.read_bytes().replace(b"\0", b"")) for it in own)


def _is_same(a: Path, b: Path) -> bool:
    return a.exists() and b.exists() and a.samefile(b)
