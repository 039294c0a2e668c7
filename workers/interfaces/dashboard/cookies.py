"""The dashboard's signed cookies: the session, and what the last decision did."""

import hmac
from dataclasses import dataclass
from typing import Literal, NamedTuple
from urllib.parse import quote, unquote

from fastapi import Request, Response

_MAX_FLASH_BYTES = 3500  # A browser drops a cookie of over 4,096.


class Session(NamedTuple):
    """A sign-in. It names its token by the digest, so that revoking the token ends it too."""

    token_digest: str
    id: str


class Flash(NamedTuple):
    """What the page after a form says at its top."""

    tone: Literal["good", "bad"]
    text: str


@dataclass(frozen=True)
class Cookies:
    request: Request
    secret: str

    def _sign(self, purpose: str, text: str) -> str:
        return hmac.new(self.secret.encode(), f"{purpose}\n{text}".encode(errors="replace"), "sha256").hexdigest()

    def _name(self, kind: str) -> str:
        """Return a cookie's name, marked for this service.

        Browsers share cookies between ports, and two services on one host must not sign each other out.
        """
        return f"hotwash_{kind}_{self._sign('name', '')[:4]}"

    def read(self, kind: str) -> str | None:
        value, _, signature = self.request.cookies.get(self._name(kind), "").rpartition(".")
        return value if is_same(signature, self._sign(kind, value)) else None

    def write(self, response: Response, kind: str, value: str) -> None:
        is_https = self.request.url.scheme == "https"
        signed = f"{value}.{self._sign(kind, value)}"
        response.set_cookie(self._name(kind), signed, httponly=True, samesite="lax", secure=is_https)

    def clear(self, response: Response, kind: str) -> None:
        response.delete_cookie(self._name(kind))

    def write_session(self, response: Response, session: Session) -> None:
        self.write(response, "session", "-".join(session))

    @property
    def session(self) -> Session | None:
        token_digest, _, session_id = (self.read("session") or "").partition("-")
        return Session(token_digest, session_id) if session_id else None

    def write_flash(self, response: Response, flash: Flash) -> None:
        self.write(response, "flash", f"{flash.tone}-{quote(flash.text, safe='')[:_MAX_FLASH_BYTES]}")

    @property
    def flash(self) -> Flash | None:
        tone, _, text = (self.read("flash") or "").partition("-")
        return Flash("good" if tone == "good" else "bad", unquote(text)) if tone else None

    def csrf_token(self, visitor: str) -> str:
        """Return the token that a visitor's forms must carry.

        Another site can make a browser send its cookies, but cannot read this out of a page.
        """
        return self._sign("csrf", visitor)


def is_same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())
