"""Flower behind the dashboard's login: requests under `/ui/flower` are passed on, with Flower's own password.

Flower's `url_prefix` would move its API and metrics too, so the prefix is added to its pages here.
"""

import os
from base64 import b64encode
from hashlib import sha256

import httpx2
from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from hotwash.errors import Forbidden, ServiceUnavailable
from workers.interfaces.dashboard.visit import FLOWER, PageRoute
from workers.interfaces.http.access import SERVICE, allow
from workers.interfaces.http.context import TheBackend
from workers.interfaces.pages.rendering import templates
from workers.settings import Settings

router = APIRouter(route_class=PageRoute, include_in_schema=False)

_TIMEOUT_SECONDS = 15
_MAIN = 'id="main-content">'
_INLINE_SCRIPTS = " ".join(
    f"'sha256-{b64encode(sha256(it).digest()).decode()}'"
    for it in (b"\nvar autorefresh = 0;\n", b"\nvar autorefresh = 1;\n")
)
_HEADERS = {
    # Flower's pages share the dashboard's origin, so they may run Flower's scripts and no others.
    "Content-Security-Policy": f"default-src 'self'; script-src 'self' {_INLINE_SCRIPTS}; img-src 'self' data:; "
    "style-src 'self' 'unsafe-inline'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


@router.get(FLOWER, dependencies=[allow(SERVICE)])
def flower_tasks() -> Response:
    return RedirectResponse(f"{FLOWER}/tasks", 303)


@router.api_route(FLOWER + "/{path:path}", methods=["GET", "POST"], dependencies=[allow(SERVICE)])
async def flower(request: Request, backend: TheBackend) -> Response:
    if request.method != "GET" and not _is_from_our_own_page(request):
        raise Forbidden("That request came from another site, so it was not passed on to Flower.")
    answer = await _pass_on(request, backend.settings)
    content_type = answer.headers.get("content-type", "text/plain")
    content = _within_the_dashboard(answer.text) if content_type.startswith("text/html") else answer.content
    is_asset = request.path_params["path"].startswith("static/") and answer.is_success
    caching = {"Cache-Control": "private, max-age=86400" if is_asset else "no-store"}
    return Response(content, answer.status_code, _HEADERS | caching, content_type)


def _is_from_our_own_page(request: Request) -> bool:
    """Whether the browser vouches for that. Flower's scripts cannot send the token that our forms carry."""
    if site := request.headers.get("sec-fetch-site"):
        return site == "same-origin"
    return request.headers.get("origin", "").partition("://")[2] == request.url.netloc


async def _pass_on(request: Request, settings: Settings) -> httpx2.Response:
    """Send Flower the request, without the dashboard's cookies."""
    path = b"/" + request.scope["raw_path"].removeprefix(FLOWER.encode()).lstrip(b"/")
    where = f"{settings.flower_host}:{settings.flower_port}"
    user, _, password = os.environ.get("FLOWER_BASIC_AUTH", "").partition(",")[0].partition(":")  # It may list several.
    headers = {b"Content-Type": request.headers.get("content-type", "").encode("latin-1")}
    url = httpx2.URL(
        scheme="http",
        host=settings.flower_host,
        port=settings.flower_port,
        raw_path=path + b"?" + request.scope["query_string"],
    )
    try:
        # It is plain HTTP, and loading certificates for each request would take longer than the request.
        async with httpx2.AsyncClient(trust_env=False, verify=False, timeout=_TIMEOUT_SECONDS) as client:
            answer = await client.request(
                request.method, url, auth=(user, password), headers=headers, content=await request.body()
            )
    except httpx2.TransportError:
        raise ServiceUnavailable(
            f"Flower, the monitor of background tasks, is not answering at {where}. Hotwash works without it. "
            "Try again in a moment, and then look at Flower's log, HOTWASH_FLOWER_HOST and HOTWASH_FLOWER_PORT."
        ) from None
    if answer.status_code == 401:
        raise ServiceUnavailable(
            f"Flower, at {where}, refused the dashboard's login. Give the API the same FLOWER_BASIC_AUTH as Flower."
        )
    return answer


def _within_the_dashboard(page: str) -> str:
    """Point a page's links and scripts at our prefix, and add our styles and the way back.

    Flower escapes quotes and brackets in all that it shows, so no goal's id can match these patterns.
    """
    for attribute in ("href", "src"):
        page = page.replace(f'{attribute}="/', f'{attribute}="{FLOWER}/')
    page = page.replace('value="" id="url_prefix"', f'value="{FLOWER}" id="url_prefix"')
    return page.replace(_MAIN, _MAIN + templates.get_template("dashboard/flower.html").render())
