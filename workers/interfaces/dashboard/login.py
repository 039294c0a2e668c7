"""Signing in and out."""

import secrets
from typing import Annotated

from fastapi import APIRouter, Form, Header, Response
from fastapi.responses import RedirectResponse

from hotwash.errors import Forbidden
from workers.admin.sessions import end_session, start_session
from workers.admin.tokens import digest_of
from workers.interfaces.dashboard.cookies import Cookies, Flash, Session, is_same
from workers.interfaces.dashboard.visit import LOGIN, PageRoute, TheCookies, local_path, render
from workers.interfaces.http.access import ANYONE, allow
from workers.interfaces.http.callers import identify
from workers.interfaces.http.context import TheBackend

router = APIRouter(route_class=PageRoute, include_in_schema=False)

Field = Annotated[str, Form()]


def _form(cookies: Cookies, back: str, problem: str | None = None, status_code: int = 200) -> Response:
    visitor = cookies.read("login") or secrets.token_hex(16)
    values = {"csrf": cookies.csrf_token(visitor), "back": local_path(back), "problem": problem}
    response = render("login", status_code=status_code, **values)
    cookies.write(response, "login", visitor)
    return response


@router.get(LOGIN, dependencies=[allow(ANYONE)])
def login_form(cookies: TheCookies, back: str = "/") -> Response:
    return _form(cookies, back)


@router.post(LOGIN, dependencies=[allow(ANYONE)])
def log_in(
    backend: TheBackend, cookies: TheCookies, token: Field = "", csrf: Field = "", back: Field = "/"
) -> Response:
    if not (visitor := cookies.read("login")) or not is_same(csrf, cookies.csrf_token(visitor)):
        return _form(cookies, back, "That form was out of date, or cookies are off. Try again.", 403)
    digest = digest_of(token.strip())
    if (caller := identify(backend, digest)) is None:
        return _form(cookies, back, "That token is wrong, or has been revoked.", 401)
    if caller.role != "operator":
        return _form(cookies, back, "That is an agent's token. The dashboard needs an operator's.", 403)
    if earlier := cookies.session:
        end_session(backend.store, earlier.id)
    response = RedirectResponse(local_path(back), 303)
    cookies.write_session(response, Session(digest, start_session(backend.store)))
    cookies.write_flash(response, Flash("good", ""))  # It says nothing, and keeps a second click off the next page.
    return response


@router.post("/ui/logout", dependencies=[allow(ANYONE)])
def log_out(
    backend: TheBackend, cookies: TheCookies, sec_fetch_site: Annotated[str, Header()] = "same-origin"
) -> Response:
    """End the browser's session. It asks for no form token, as it must work from a tab of any age."""
    if sec_fetch_site != "same-origin":
        raise Forbidden("That request came from another site, so you are still signed in.")
    if session := cookies.session:
        end_session(backend.store, session.id)
    response = RedirectResponse(LOGIN, 303)
    cookies.clear(response, "session")
    return response
