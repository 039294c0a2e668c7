"""Regular expressions that are compiled at first use. The hook starts anew for every command, and needs few of them."""

import re
from typing import Any, cast


class LazyPattern:
    """Stands in for a compiled pattern."""

    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._given_flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        """Keep what is asked for, so that only the first use comes through here."""
        return vars(self).setdefault(name, getattr(re.compile(self.pattern, self._given_flags), name))


def lazily(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Return what `re.compile` would, except that the work is done when one of its methods is first needed."""
    return cast("re.Pattern[str]", LazyPattern(pattern, flags))
