"""The login. A session is a signed cookie that names a token by its digest, so revoking the token ends it."""

import hmac
import secrets
from dataclasses import dataclass
from datetime import timedelta

from fastapi import Request, Response

from workers.store import clock

LASTS = timedelta(hours=12)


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

    def start_session(self, response: Response, digest: str) -> None:
        self.write(response, "session", f"{digest}-{int((clock.now() + LASTS).timestamp())}-{secrets.token_hex(8)}")

    @property
    def token_digest(self) -> str | None:
        if session := self.read("session"):
            digest, ends, _ = session.split("-")
            return digest if int(ends) > clock.now().timestamp() else None
        return None

    def csrf_token(self, session: str) -> str:
        """Return the token that a session's forms must carry.

        Another site can make a browser send its cookies, but cannot read this out of a page.
        """
        return self._sign("csrf", session)


def is_same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())
