"""Give freed memory back to the system. glibc keeps it for the process unless it is asked."""

import ctypes
import sys
import threading
import time
from collections.abc import Callable

_EVERY_SECONDS = 60


def keep_returning_freed_memory() -> None:
    """Return freed memory now, and then once a minute. Other C libraries have no call for it."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        threading.Thread(target=_trim_for_ever, args=[trim], name="trim", daemon=True).start()


def _trim_for_ever(trim: Callable[[int], int]) -> None:
    while True:
        trim(0)
        time.sleep(_EVERY_SECONDS)
