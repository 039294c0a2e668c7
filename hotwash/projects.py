"""Name the project that a folder belongs to. The hook uses this, so it has no dependencies and starts no program."""

import os
from pathlib import Path

from hotwash.patterns import lazily

_MAX_FILE_BYTES = 1_000_000
_SECTION = lazily(r"""\[\s*([\w.-]+)(?:\s+"([^"]*)")?\s*\](.*)""")
_URL_SETTING = lazily(r"""(?i)\s*url\s*=\s*(?:"([^"]*)"|([^#;]*))""")
_WITH_SCHEME = lazily(r"(?i)[a-z][a-z\d+.-]*://(?:.*@(?=[^/@]+/))?(\[[^\]]+\]|[^/:@]+)(?::\d*)?/([^?#]*).*")
_AS_FOR_SCP = lazily(r"(?>[^/]*@)?(\[[^\]]+\]|[^/:@]{2,}):(?!//)(.*)")


def project_of_folder(folder: str) -> str:
    """Return the name of a folder's project: that of its repository, or else the folder's own path."""
    return repository_project(folder) or os.path.realpath(folder.replace("\0", ""))


def repository_project(folder: str) -> str | None:
    """Return the name of the repository that holds a folder, or None if there is none or the folder does not exist.

    The name is the remote, such as `github.com/acme/shop`, or else the path of the main folder. So subfolders,
    worktrees and clones share one name. A submodule is a project of its own.
    """
    try:
        start = Path(folder).resolve()
        for root in (start, *start.parents) if start.is_dir() else ():
            if git := _git_folder(root):
                return _name(root, git)
    except (OSError, ValueError, RuntimeError):
        pass
    return None


def project_of_remote(url: str) -> str | None:
    """Return the project that a remote's URL names, or None if it names no host."""
    found = _WITH_SCHEME.fullmatch(url) or _AS_FOR_SCP.fullmatch(url)
    return f"{found[1].lower()}/{found[2].strip('/').removesuffix('.git')}" if found else None


def _git_folder(root: Path) -> Path | None:
    """Find the Git folder of a working tree. In a worktree or a submodule, `.git` is a file that points to it."""
    if (root / ".git").is_dir():
        return root / ".git"
    pointer = _read(root / ".git")
    return (root / pointer.removeprefix("gitdir:").strip()).resolve() if pointer.startswith("gitdir:") else None


def _name(root: Path, git: Path) -> str:
    common = (git / _read(git / "commondir")).resolve()
    remotes = _remotes(_read(common / "config"))
    url = remotes.get("origin") or next(iter(remotes.values()), "")
    if name := project_of_remote(url):
        return name
    if common == git:
        return str(root)
    return str(common.parent if common.name == ".git" else common)


def _remotes(config: str) -> dict[str, str]:
    """Read each remote's first URL from a Git configuration."""
    urls: dict[str, str] = {}
    remote = None
    for line in config.splitlines():
        if section := _SECTION.match(line.strip()):
            remote = section[2] if section[1].lower() == "remote" else None
        if remote and (url := _URL_SETTING.match(section[3] if section else line)):
            urls.setdefault(remote, (url[1] or url[2] or "").strip())
    return urls


def _read(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return file.read(_MAX_FILE_BYTES).decode(errors="replace").strip()
