"""Signing in and out, and the two files that pages load."""

import secrets
from typing import Annotated

from fastapi import APIRouter, Form, Response
from fastapi.responses import RedirectResponse

from workers.admin.tokens import digest_of
from workers.interfaces.dashboard.sessions import Cookies, is_same
from workers.interfaces.dashboard.visit import LOGIN, CheckedVisit, PageRoute, TheCookies, local_path, render
from workers.interfaces.http.access import ANYONE, OPERATOR, allow
from workers.interfaces.http.callers import identify
from workers.interfaces.http.context import TheBackend
from workers.interfaces.pages.rendering import templates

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
    response = RedirectResponse(local_path(back), 303)
    cookies.start_session(response, digest)
    return response


@router.post("/ui/logout", dependencies=[allow(OPERATOR)])
def log_out(visit: CheckedVisit) -> Response:
    response = RedirectResponse(LOGIN, 303)
    visit.cookies.clear(response, "session")
    return response


@router.get("/ui/style.css", dependencies=[allow(ANYONE)])
def style() -> Response:
    return Response(templates.get_template("dashboard/style.css").render(), media_type="text/css")


@router.get("/ui/icon.svg", dependencies=[allow(ANYONE)])
def icon() -> Response:
    return Response(templates.get_template("dashboard/icon.svg").render(), media_type="image/svg+xml")
