import time


def until(condition, *, seconds=90, what="the condition"):
    """Return the first true result. The limit only keeps a broken test from hanging; it measures nothing."""
    began = time.monotonic()
    while not (result := condition()):
        waited = time.monotonic() - began
        assert waited < seconds, f"gave up waiting for {what}"
        time.sleep(min(0.04 + waited / 20, 0.4))  # Asking takes time from what is waited for.
    return result
