import time


def until(condition, *, seconds=90, what="the condition"):
    """Return the first true result. The limit only keeps a broken test from hanging; it measures nothing."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.04)
    return result
