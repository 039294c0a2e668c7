"""What every page shares: who is looking, at which namespace, and the frame around it."""

import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import quote, urlencode

from fastapi import Depends, Form, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse
from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool

from hotwash.errors import Forbidden, NotSignedIn
from hotwash.messages import DEFAULT_NAME
from workers.admin.deciding.inbox import count_waiting
from workers.admin.flow import namespace_names
from workers.admin.sessions import is_live
from workers.delivery.backend import Backend
from workers.interfaces.dashboard.cookies import Cookies, Flash, is_same
from workers.interfaces.http.access import ANYONE, declared_access
from workers.interfaces.http.callers import Caller, identify
from workers.interfaces.http.context import Filter, TheBackend, TheCaller
from workers.interfaces.http.errors import EXPECTED_ERRORS, status_and_detail
from workers.interfaces.pages.rendering import templates
from workers.store.fences import require_shown

LOGIN, FLOWER = "/ui/login", "/ui/flower"
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src 'self'; script-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def render(template: str, *, status_code: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(templates.get_template(f"dashboard/{template}.html").render(values), status_code, _HEADERS)


def local_path(given: str) -> str:
    """Return the path if it is the dashboard's, or else `/`. A form's way back must not lead to another site."""
    return given if given.startswith(("/ui/", "/?")) and given.isprintable() else "/"


def cookies_of(request: Request, backend: TheBackend) -> Cookies:
    return Cookies(request, backend.settings.operator_token())


TheCookies = Annotated[Cookies, Depends(cookies_of)]


@dataclass(frozen=True)
class Visit:
    backend: Backend
    cookies: Cookies
    caller: Caller
    namespace: str

    def url(self, path: str, **params: Any) -> str:
        given = {"namespace": self.namespace, **{name: value for name, value in params.items() if value}}
        return f"{f'/ui/{path}' if path else '/'}?{urlencode(given)}"

    @property
    def here(self) -> str:
        return _path_and_query(self.cookies.request)

    @property
    def csrf(self) -> str:
        """The token for this visitor's forms. It outlasts a session, so a tab from before a new sign-in still works."""
        session = self.cookies.session
        return self.cookies.csrf_token(session.token_digest if session else "")

    @property
    def flower_url(self) -> str | None:
        """Return Flower's address, or None for a namespace's token, as Flower shows the tasks of every namespace."""
        return None if self.caller.namespace else self.backend.settings.flower_url or FLOWER

    def page(self, template: str, **values: Any) -> HTMLResponse:
        with self.backend.store.read() as connection:
            waiting = count_waiting(connection, self.namespace)
            names = [] if self.caller.namespace else namespace_names(connection)
        frame: dict[str, Any] = {
            "visit": self,
            "url": self.url,
            "waiting": waiting,
            "page_id": secrets.token_hex(8),
            "namespaces": sorted({*names, self.namespace}),
        }
        flash = self.cookies.flash
        response = render(template, **frame, flash=flash, **values)
        if flash:
            self.cookies.clear(response, "flash")
        return response

    def go_back(self, back: str, flash: Flash) -> Response:
        """Answer a form with the way back to its page. A script gets the words themselves.

        It may have several decisions under way, and those would share the one cookie.
        """
        if self.cookies.request.headers.get("accept") == "application/json":
            with self.backend.store.read() as connection:
                return JSONResponse({**flash._asdict(), "waiting": count_waiting(connection, self.namespace)})
        response = RedirectResponse(local_path(back), 303)
        self.cookies.write_flash(response, flash)
        return response


def _signed_in_caller(request: Request) -> Caller:
    backend: Backend = request.app.state.backend
    session = cookies_of(request, backend).session
    if not (session and is_live(backend.store, session.id) and (caller := identify(backend, session.token_digest))):
        raise NotSignedIn
    return caller


def _visit(backend: TheBackend, cookies: TheCookies, caller: TheCaller, namespace: Filter = None) -> Visit:
    if namespace is None and caller.namespace is None:
        with backend.store.read() as connection:
            names = namespace_names(connection)
        namespace = DEFAULT_NAME if DEFAULT_NAME in names or not names else names[0]
    namespace = namespace or str(caller.namespace)
    caller.require_namespace(namespace)
    with backend.store.read() as connection:
        require_shown(connection, namespace)
    return Visit(backend, cookies, caller, namespace)


TheVisit = Annotated[Visit, Depends(_visit)]


def _checked_visit(visit: TheVisit, csrf: Annotated[str, Form()] = "") -> Visit:
    if not is_same(csrf, visit.csrf):
        raise Forbidden("That form is out of date, or came from another site. Load the page again, and retry.")
    return visit


CheckedVisit = Annotated[Visit, Depends(_checked_visit)]


def _path_and_query(request: Request) -> str:
    return f"{quote(request.scope['path'])}?{request.url.query}"


class PageRoute(APIRoute):
    """A route of the dashboard. Its caller is known by the login's cookie, and a refusal is a page, not JSON."""

    def get_route_handler(self) -> Callable[[Request], Any]:
        handle: Callable[[Request], Awaitable[Response]] = super().get_route_handler()

        async def handler(request: Request) -> Response:
            try:
                if (access := declared_access(self)) is not ANYONE:
                    request.scope["user"] = caller = await run_in_threadpool(_signed_in_caller, request)
                    caller.require_access(access)
                return await handle(request)
            except NotSignedIn:
                back = _path_and_query(request) if request.method == "GET" else "/"
                return RedirectResponse(f"{LOGIN}?{urlencode({'back': back})}" if back != "/?" else LOGIN, 303)
            except EXPECTED_ERRORS as error:
                status_code, detail = status_and_detail(error)
                home = f"/?{urlencode({'namespace': it})}" if (it := request.query_params.get("namespace")) else "/"
                return render(
                    "refusal", status_code=status_code, detail=detail, home="/" if status_code == 403 else home
                )

        return handler
