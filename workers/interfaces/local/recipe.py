"""Decide what `start` keeps of its environment, so that the hook and a login start the same service."""

import os
import sys
from pathlib import Path

from hotwash import config
from hotwash.launching import Recipe
from workers.settings import Settings, as_variables

_KEPT = (
    *("PATH", "HOME", "USER", "LOGNAME", "LANG", "TZ", "TMPDIR", "PYTHONPATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"),
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "REQUESTS_CA_BUNDLE", "FORWARDED_ALLOW_IPS"),
)
_KEPT_PREFIXES = ("LC_", "XDG_CACHE_", "XDG_CONFIG_", "XDG_DATA_", "HF_", "HUGGINGFACE_", "SSL_CERT_", "PG")


def recipe_for(settings: Settings) -> Recipe:
    """Return how to run the service with the settings that this process has, from any folder and any environment.

    The service runs in the home, and reads that folder's settings file itself. What was set elsewhere is fixed here.
    """
    # A provider's key is kept only where the service uses that provider.
    prefixes = (*_KEPT_PREFIXES, *([f"{settings.llm.partition(':')[0].upper()}_"] if settings.llm else []))
    kept = {name: it for name, it in os.environ.items() if name.upper() in _KEPT or name.startswith(prefixes)}
    if "PATH" in kept:
        folders = (str(Path(it).absolute()) for it in kept["PATH"].split(os.pathsep) if it)
        kept["PATH"] = os.pathsep.join(dict.fromkeys(folders))
    return Recipe(sys.executable, kept | _given_outside_the_home(settings))


def _given_outside_the_home(settings: Settings) -> dict[str, str]:
    names = {"home", *config.from_environment()}
    if Path.cwd() != settings.home.resolve():
        names |= config.from_file(Path.cwd() / config.FILE_NAME).keys()
    values = settings.model_dump(mode="json", include=names, exclude_none=True)
    if "database_url" in values:
        from workers.store.engine import database_url

        values["database_url"] = database_url(settings).render_as_string(hide_password=False)  # With a whole path.
    return as_variables(values)


def changed_settings(old: Recipe, new: Recipe) -> list[str]:
    """Return the names of the settings in `new` that `old` lacks, or has with another value."""
    given = (name for name in new.environment if name.startswith(config.PREFIX))
    return sorted(name for name in given if new.environment[name] != old.environment.get(name))
