"""What the pages that read have in common: their kind of route, and their search box."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query

from hotwash.json_input import storable
from workers.admin.browse.search import Search
from workers.interfaces.dashboard.visit import PageRoute


def page_router() -> APIRouter:
    return APIRouter(route_class=PageRoute, include_in_schema=False)


def _search(q: Annotated[str, Query(max_length=300)] = "") -> Search:
    return Search(storable(q))


TheSearch = Annotated[Search, Depends(_search)]
