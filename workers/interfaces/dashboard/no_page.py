"""Answer a browser with a page, and not with JSON, where the dashboard has no route for its address."""

from fastapi import Request, Response
from fastapi.exception_handlers import http_exception_handler
from fastapi.responses import RedirectResponse
from starlette.exceptions import HTTPException

from workers.interfaces.dashboard.visit import render

_DETAILS = {
    404: "The dashboard has no page at this address.",
    405: "This address only takes a form from another page, and cannot be opened by itself.",
}


async def answer_http_error(request: Request, error: HTTPException) -> Response:
    """Lead from `/ui` to the overview, and word an error under `/ui/` as a page. The API's errors stay JSON."""
    path = request.url.path
    if path in ("/ui", "/ui/") and request.method == "GET":
        return RedirectResponse(f"/?{request.url.query}", 303)
    if not path.startswith("/ui/"):
        return await http_exception_handler(request, error)
    detail = _DETAILS.get(error.status_code, error.detail) if request.method == "GET" else error.detail
    response = render("refusal", status_code=error.status_code, detail=detail, home="/")
    response.headers.update(error.headers or {})
    return response
