"""Calls to the service's HTTP API."""

import json
import ssl
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import IO, Any

import httpx2

from hotwash.discovery import SERVICE_FILE, Address
from hotwash.envelope import Envelope
from hotwash.errors import (
    ClaimError,
    HotwashError,
    NotHotwash,
    ServiceUnavailable,
    error_for,
)
from hotwash.redaction import redact

CONNECT_TIMEOUT_SECONDS = 2.0
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


def _given(params: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in params.items() if value is not None}


class Api:
    """A connection to one service's API. Each call returns the answer's JSON, or raises a `HotwashError`."""

    def __init__(self, address: Address, *, timeout: float) -> None:
        if not address.url:
            raise ServiceUnavailable(
                f"Hotwash is not running: there is no {address.home / SERVICE_FILE}. "
                "Start it with `hotwash start`, or set HOTWASH_URL and HOTWASH_TOKEN."
            )
        if not address.token or not (address.token.isascii() and address.token.isprintable()):
            raise HotwashError(f"{redact(address.url)} needs a token of printable ASCII. Set HOTWASH_TOKEN.")
        self._url = redact(address.url)
        try:
            url = httpx2.URL(address.url)
        except httpx2.InvalidURL as error:
            raise HotwashError(f"{self._url!r} is not a URL: {error}. Check HOTWASH_URL.") from None
        is_local = url.host in _LOOPBACK
        self._http = httpx2.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {address.token.strip()}", "Content-Type": "application/json"},
            timeout=httpx2.Timeout(timeout, connect=CONNECT_TIMEOUT_SECONDS),
            trust_env=not is_local,  # A proxy cannot reach our loopback, and must not see the token.
            # Loading certificates takes longer than a request. Plain HTTP needs none, so its context trusts nobody.
            verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if is_local and url.scheme == "http" else True,
        )

    def get(self, path: str, **params: Any) -> Any:
        """GET a path, without the parameters that are None."""
        return self.request("GET", path, params=_given(params))

    def post(self, path: str, body: Mapping[str, Any], **params: Any) -> Any:
        """POST a JSON body to a path."""
        return self.request("POST", path, content=json.dumps(body), params=params)

    def publish(self, envelopes: Sequence[Envelope]) -> None:
        """Publish sealed messages in one request."""
        self.request("POST", "/v1/events", content=f"[{','.join(envelope.body for envelope in envelopes)}]")

    def download(self, path: str, file: IO[bytes], **params: Any) -> None:
        """Write an answer of any size to a file."""
        with self._reaching(), self._http.stream("GET", path, params=params) as response:
            if not response.is_success:
                response.read()
                read_answer(response, self._url)
            for chunk in response.iter_bytes():
                file.write(chunk)

    def upload(self, path: str, file: IO[bytes], **params: Any) -> Any:
        """Post a file of any size."""
        return self.request("POST", path, content=iter(partial(file.read, 1 << 16), b""), params=_given(params))

    def close(self) -> None:
        """Close the connection."""
        self._http.close()

    def request(self, method: str, path: str, **arguments: Any) -> Any:
        """Make any request, with the arguments that httpx takes."""
        with self._reaching():
            return read_answer(self._http.request(method, path, **arguments), self._url)

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except httpx2.HTTPError as error:
            raise ServiceUnavailable(
                f"Hotwash at {self._url} is not answering ({str(error) or type(error).__name__}). "
                "Start it with `hotwash start`, or check HOTWASH_URL."
            ) from None


def read_answer(response: httpx2.Response, sender: str) -> Any:
    """Return a response's JSON, or raise the error that its refusal stands for."""
    try:
        answer = response.json()
    except ValueError:
        answer = None
    if response.is_success and answer is not None:
        return answer
    status = response.status_code
    if not isinstance(answer, dict) or "detail" not in answer:
        unexpected = ServiceUnavailable if status >= 500 else NotHotwash
        raise unexpected(f"{sender} answered {status}, and not as Hotwash does. Check HOTWASH_URL.")
    if "error_type" in answer:
        raise ClaimError(answer["detail"], answer["error_type"])
    raise error_for(status)(answer["detail"])
