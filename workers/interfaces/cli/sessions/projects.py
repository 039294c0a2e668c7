"""Name a past session's project as the hook would have, though its folder may be gone."""

import os
from pathlib import Path, PureWindowsPath

from hotwash.projects import project_of_folder, project_of_remote, repository_project


def project_of_past(folder: str, remote: str = "") -> str | None:
    """Return the project of a session's folder, or None where the transcript names neither folder nor remote.

    One that is gone belongs to its recorded remote, else to the repository around it, else it keeps its path.
    """
    if _is_there(folder):
        return project_of_folder(folder)
    if name := project_of_remote(remote):
        return name
    if not folder or PureWindowsPath(folder).drive:
        return folder or None
    gone = Path("/", folder)  # The hook's working folder is the root.
    return _repository_around(gone) or project_of_folder(str(gone))


def is_a_missing_folder(project: str) -> bool:
    """Whether a project is named by a path that is not on this machine, so that no new session will have it."""
    return bool(project.startswith("/") or PureWindowsPath(project).drive) and not _is_there(project)


def _is_there(folder: str) -> bool:
    return os.path.isabs(folder) and os.path.isdir(folder)  # noqa: PTH112, PTH117


def _repository_around(gone: Path) -> str | None:
    nearest = next((it for it in gone.parents if _is_there(str(it))), None)
    name = repository_project(str(nearest)) if nearest else None
    # A home folder may be a repository of dotfiles, and what was deleted below it was no part of that.
    return None if name == repository_project(str(Path.home())) else name
