"""Name a past session's project as the hook would have, though its folder may be gone."""

import os
from pathlib import Path

from hotwash.projects import project_of_folder, project_of_remote, repository_project


def project_of_past(folder: str, remote: str = "") -> str | None:
    """Return the project of a session's folder, or None where the transcript names neither folder nor remote.

    One that is gone belongs to its recorded remote, else to the repository around it, else it keeps its path.
    """
    if is_there(folder):
        return project_of_folder(folder)
    if name := project_of_remote(remote):
        return name
    if not os.path.isabs(folder):  # noqa: PTH117
        return folder or None  # It is from another system, and means nothing from the working folder.
    return _repository_around(Path(folder)) or project_of_folder(folder)


def is_there(folder: str) -> bool:
    """Whether a session's folder is still on this machine."""
    return os.path.isabs(folder) and os.path.isdir(folder)  # noqa: PTH112, PTH117


def _repository_around(gone: Path) -> str | None:
    nearest = next((it for it in gone.parents if is_there(str(it))), None)
    name = repository_project(str(nearest)) if nearest else None
    # A home folder may be a repository of dotfiles, and what was deleted below it was no part of that.
    return None if name == repository_project(str(Path.home())) else name
