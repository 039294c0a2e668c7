"""Read settings from `HOTWASH_*` variables and `hotwash.toml`, for the client and the service alike."""

import os
import sys
from pathlib import Path
from typing import Any

from hotwash.errors import HotwashError

PREFIX = "HOTWASH_"
FILE_NAME = "hotwash.toml"


def from_environment() -> dict[str, str]:
    """Return the settings in `HOTWASH_*` variables, by lower-case name and without the empty ones."""
    return {
        name.removeprefix(PREFIX).lower(): value.strip()  # An env file from Windows leaves a carriage return.
        for name, value in os.environ.items()
        if name.startswith(PREFIX) and value.strip()
    }


def from_files() -> dict[str, Any]:
    """Return the settings in `hotwash.toml`. The working folder's file wins over the one in the home."""
    local = from_file(Path.cwd() / FILE_NAME)
    return from_file(home_of(local | from_environment()) / FILE_NAME) | local


def read_config() -> dict[str, Any]:
    """Return all settings, unvalidated. The environment wins over the files."""
    return from_files() | from_environment()


def read_identity(namespace: str | None, agent: str | None) -> dict[str, str]:
    """Return the namespace and the agent: each as it is given, else as it is set, else left out."""
    config = read_config()
    given = {"namespace": namespace or config.get("namespace"), "agent": agent or config.get("agent")}
    return {name: str(value) for name, value in given.items() if value}


def read_project(given: str | None) -> str | None:
    """Return the project: as it is given, else as it is set, else None."""
    return str(given or read_config().get("project", "")).strip() or None


def absolute_path(given: object) -> Path:
    """Turn a setting into an absolute path, with `~` expanded, or raise `ValueError`."""
    if isinstance(given, bool | list | dict) or "\0" in str(given):
        raise ValueError("must be a path")
    try:
        return Path(str(given)).expanduser().absolute()
    except RuntimeError:
        raise ValueError("names the home of an unknown user; write ~/ for your own") from None


def home_of(config: dict[str, Any]) -> Path:
    """Return the folder for Hotwash's data: the `home` setting, else the platform's usual place."""
    if "home" in config:
        try:
            return absolute_path(config["home"])
        except ValueError as error:
            raise HotwashError(f"The setting 'home' {error}. Check {PREFIX}HOME and {FILE_NAME}.") from None
    # What platformdirs gives on Linux. Importing it would make the hook before each command a sixth slower.
    if sys.platform == "linux" and not {"XDG_DATA_HOME", "ANDROID_DATA"} & os.environ.keys():
        if (user := Path(os.environ.get("HOME", ""))).is_absolute():
            return user / ".local" / "share" / "hotwash"
    from platformdirs import user_data_path

    return user_data_path("hotwash")


def from_file(path: Path) -> dict[str, Any]:
    """Return the settings in one file, or nothing where there is no such file."""
    try:
        raw = path.read_bytes()
        import tomllib  # Most have no file, and the hook must start quickly.

        from hotwash.decoding import UNICODE, decode

        values = tomllib.loads(decode(raw, UNICODE).text)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, RecursionError) as error:
        raise HotwashError(f"Cannot read the settings in {path}: {error}") from None
    settings: dict[str, Any] = {}
    for key, given in values.items():
        name = key.lower().replace("-", "_").removeprefix(PREFIX.lower())
        value = given.strip() if isinstance(given, str) else given
        if value != "" and settings.setdefault(name, value) is not value and settings[name] != value:
            raise HotwashError(f"{path} has the setting {name!r} twice, with different values.")
    return settings
