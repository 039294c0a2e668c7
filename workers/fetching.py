"""Read a URL or a file that an agent named, but only where the operator allows it."""

import codecs
import os
import stat
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import TypeVar

import httpx2

from hotwash.decoding import UNICODE, UNICODE_OR_WINDOWS, NotText, decode
from workers.errors import describe_error

MAX_BYTES = 4 * 1024 * 1024
MAX_REDIRECTS = 5
TIMEOUT_SECONDS = 10.0
# So that many checks of one host which hangs don't each wait for it.
_SHUN_SECONDS = 30.0
DEFAULT_PORTS = {"http": 80, "https": 443}

T = TypeVar("T")
_shunned_until: dict[bytes, float] = {}
_known_to_hang: deque[httpx2.URL] = deque(maxlen=10_000)


class Unreadable(Exception):
    """A source cannot be read. Unless it is `SourceDown`, asking again will not help."""


class SourceDown(Unreadable):
    """A source cannot be read just now, so asking again may help."""


class BadContent(Unreadable):
    """The source is there, but what it holds is too large or is not text."""


def within_time(action: Callable[[], T], *, seconds: float) -> T:
    """Run an action in a thread and return its result, or raise `TimeoutError`.

    The thread cannot be stopped, only left behind.
    """
    result: Future[T] = Future()

    def run() -> None:
        try:
            result.set_result(action())
        except BaseException as error:
            result.set_exception(error if isinstance(error, Exception) else RuntimeError(repr(error)))

    threading.Thread(target=run, name="source", daemon=True).start()
    return result.result(seconds)


def is_allowed_host(url: httpx2.URL, allowed: Sequence[str]) -> bool:
    """Tell whether a URL is HTTP or HTTPS on an allowed host.

    An entry is `host`, `host:port` or `*.domain`. With no port it allows any.
    """
    if url.scheme not in DEFAULT_PORTS or not url.host:
        return False
    host = f"[{url.host}]" if ":" in url.host else url.host.lower().removesuffix(".")
    names = (host, f"{host}:{url.port or DEFAULT_PORTS[url.scheme]}")
    return any(
        name.endswith(entry[1:]) if entry.startswith("*.") else name == entry for entry in allowed for name in names
    )


def may_fetch(address: str, allowed: Sequence[str]) -> bool:
    """Tell whether an address is a valid URL on an allowed host."""
    try:
        return is_allowed_host(httpx2.URL(address), allowed)
    except (httpx2.InvalidURL, ValueError):
        return False


def fetch_url(address: str, allowed: Sequence[str], encodings: Sequence[str] = UNICODE_OR_WINDOWS) -> str:
    """Return a page's text, or raise `Unreadable`. Redirects are followed to allowed hosts only.

    `encodings` are for a page whose server declares no charset of use.
    """
    try:
        url = httpx2.URL(address)
        if _shunned_until.get(url.netloc, 0) > time.monotonic():
            raise SourceDown(f"{url.host} did not answer in time")
        try:
            return within_time(lambda: _follow(url, allowed, encodings), seconds=TIMEOUT_SECONDS)
        except (TimeoutError, httpx2.TimeoutException):
            if url not in _known_to_hang:  # Or one such page would keep the host's others from ever being asked.
                _known_to_hang.append(url)
                _shunned_until[url.netloc] = time.monotonic() + _SHUN_SECONDS
            raise SourceDown(f"{url.host} did not answer in time") from None
    except (httpx2.InvalidURL, ValueError) as error:
        raise Unreadable(f"the URL is not valid ({describe_error(error)})") from None
    except httpx2.HTTPError as error:
        raise SourceDown(f"{url.host} is not answering ({describe_error(error)})") from None


def _follow(url: httpx2.URL, allowed: Sequence[str], encodings: Sequence[str]) -> str:
    give_up_at = time.monotonic() + TIMEOUT_SECONDS
    for _ in range(MAX_REDIRECTS + 1):
        if not is_allowed_host(url, allowed):
            place = f"{url.scheme}://{url.netloc.decode()}"
            raise Unreadable(f"{place} was refused, as it is not allowed by HOTWASH_ALLOWED_HOSTS")
        # No proxy or .netrc, whose credentials are not for a URL that an agent chose.
        with httpx2.stream("GET", url, timeout=TIMEOUT_SECONDS, trust_env=False) as response:
            if response.has_redirect_location:
                url = url.join(response.headers["location"])
                continue
            if not response.is_success:
                is_passing = response.is_server_error or response.status_code in (408, 429)
                raise (SourceDown if is_passing else Unreadable)(f"{url.host} answered {response.status_code}")
            body = bytearray()
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > MAX_BYTES:
                    break
                if time.monotonic() > give_up_at:
                    raise TimeoutError
            return _as_text(bytes(body), _declared(response.charset_encoding) or encodings)
    raise Unreadable(f"it redirects more than {MAX_REDIRECTS} times")


def _declared(charset: str | None) -> Sequence[str] | None:
    """Return the encodings that a response's charset allows, or None where it tells nothing."""
    try:
        name = codecs.lookup(charset or "").name
        "".encode(name).decode(name)  # Some codecs, such as `hex`, are not for text.
    except (LookupError, ValueError):
        return None
    if name in ("ascii", "iso8859-1", "cp1252"):  # Servers say these by default, of UTF-8 and Windows-1252 alike.
        return None
    return UNICODE if name in ("utf-8", "utf-8-sig", "utf-16", "utf-32") else [name]


def allowed_path(given: str, roots: Sequence[str]) -> Path:
    """Resolve a path, links included, or raise `Unreadable` if it leaves the roots.

    A relative path is under the first root.
    """
    real_roots = [Path(os.path.realpath(root)) for root in roots]
    path = Path(os.path.realpath(Path(*real_roots[:1], given)))
    if not any(map(path.is_relative_to, real_roots)):
        raise Unreadable(f"{given} was refused, as it is not allowed by HOTWASH_ALLOWED_ROOTS")
    return path


def read_file(path: Path, encodings: Sequence[str] = UNICODE_OR_WINDOWS) -> str:
    """Return a regular file's text, or raise `Unreadable`.

    `path` comes from `allowed_path`. A link that was put in its place since is not followed.
    """
    try:
        # Opening a pipe would otherwise wait for a writer.
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            if not stat.S_ISREG(os.fstat(descriptor).st_mode):
                raise Unreadable(f"{path} is not a regular file")
            data = os.read(descriptor, MAX_BYTES + 1)
        finally:
            os.close(descriptor)
    except OSError as error:
        raise Unreadable(f"{path} cannot be read ({error.strerror})") from None
    return _as_text(data, encodings)


def _as_text(data: bytes, encodings: Sequence[str]) -> str:
    # What is missing from a part may be in the rest, so a part proves nothing.
    if len(data) > MAX_BYTES:
        raise BadContent(f"it is over the limit of {MAX_BYTES // 2**20} MiB")
    try:
        return decode(data, encodings).text
    except NotText as error:
        raise BadContent(f"it cannot be read as text, as {error}") from None
