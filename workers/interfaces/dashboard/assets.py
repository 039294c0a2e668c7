"""The files that pages load. They all come from this service."""

from fastapi import APIRouter, Response

from hotwash.errors import NotFound
from hotwash.fields import Name
from workers.interfaces.dashboard.visit import PageRoute
from workers.interfaces.http.access import ANYONE, allow
from workers.interfaces.pages.rendering import templates

router = APIRouter(prefix="/ui", route_class=PageRoute, include_in_schema=False)


def _file(name: str, media_type: str) -> Response:
    return Response(templates.get_template(f"dashboard/{name}").render(), media_type=media_type)


@router.get("/style.css", dependencies=[allow(ANYONE)])
def style() -> Response:
    return _file("style.css", "text/css")


@router.get("/icon.svg", dependencies=[allow(ANYONE)])
def icon() -> Response:
    return _file("icon.svg", "image/svg+xml")


@router.get("/scripts/{name}", dependencies=[allow(ANYONE)])
def script(name: Name) -> Response:
    if f"dashboard/scripts/{name}" not in templates.list_templates(["js"]):
        raise NotFound("There is no such script.")
    return _file(f"scripts/{name}", "text/javascript")
