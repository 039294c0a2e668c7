"""When a job that failed runs again."""

MAX_ATTEMPTS = 5
# A job that kills a whole worker takes its neighbours with it. From this count on, such jobs take turns, so
# that only the culprit reaches the limit.
SUSPECT_AFTER_ATTEMPTS = 2


def retry_delay(*, attempts: int) -> float | None:
    """Return the seconds to wait after a job has failed `attempts` times alone, or None once it is dead."""
    if attempts >= MAX_ATTEMPTS:
        return None
    return 0.0 if attempts == 0 else 0.5 * 2 ** (attempts - 1)
