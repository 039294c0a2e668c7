"""`/docs`: Swagger UI, from files that the service itself serves."""

from importlib.resources import files

from fastapi import APIRouter, Response
from fastapi.openapi.docs import get_swagger_ui_html

from workers.interfaces.http.access import ANYONE, allow

router = APIRouter(include_in_schema=False, dependencies=[allow(ANYONE)])

_SCRIPT, _STYLES = "swagger-ui-bundle.js", "swagger-ui.css"
# Whatever a later Swagger UI may want to fetch, the browser lets it reach only this service.
_POLICY = "default-src 'self' 'unsafe-inline' data: blob:; base-uri 'none'; frame-ancestors 'none'"


@router.get("/docs")
def reference_page() -> Response:
    page = get_swagger_ui_html(
        openapi_url="/openapi.json",
        title="Hotwash's API",
        swagger_js_url=f"/docs/{_SCRIPT}",
        swagger_css_url=f"/docs/{_STYLES}",
        swagger_favicon_url="/ui/icon.svg",
        swagger_ui_parameters={"validatorUrl": None},
    )
    page.headers["Content-Security-Policy"] = _POLICY
    return page


@router.get(f"/docs/{_SCRIPT}")
def script() -> Response:
    return _shipped(_SCRIPT, "text/javascript")


@router.get(f"/docs/{_STYLES}")
def styles() -> Response:
    return _shipped(_STYLES, "text/css")


def _shipped(name: str, media_type: str) -> Response:
    content = files("fastapi_offline").joinpath("static", name).read_bytes()
    return Response(content, media_type=media_type, headers={"Cache-Control": "max-age=86400"})
