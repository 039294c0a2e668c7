"""Put the API together."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

from fastapi import APIRouter, Depends, FastAPI
from fastapi.security import HTTPBearer
from pydantic.json_schema import models_json_schema
from starlette.datastructures import State
from starlette.exceptions import HTTPException
from starlette.routing import Route

from hotwash import __version__
from hotwash.messages import MESSAGE_TYPES
from workers.delivery.backend import Backend
from workers.interfaces.dashboard import assets, decision_pages, decisions, flower, login, views
from workers.interfaces.dashboard.no_page import answer_http_error
from workers.interfaces.http import (
    agents,
    aspirations,
    beliefs,
    claims,
    data,
    dead,
    events,
    goals,
    health,
    hypotheses,
    lesson_files,
    lessons,
    mcp,
    recall,
    reference_page,
    reflect,
    sparks,
    tokens,
)
from workers.interfaces.http.access import ANYONE, declare
from workers.interfaces.http.errors import install_error_handlers
from workers.interfaces.http.guard import Guard
from workers.interfaces.http.route_table import read_rules
from workers.lessons.fixes import advice
from workers.lessons.recall.recaller import Recaller

_REFERENCE = "#/components/schemas/{model}"


def app_state(backend: Backend) -> State:
    return State({"backend": backend, "recaller": Recaller(backend.store, backend.settings, advice.warn)})


@asynccontextmanager
async def _storing_receipts_at_the_end(app: FastAPI) -> AsyncIterator[None]:
    yield
    app.state.recaller.receipts.flush(seconds=2)  # The next start reads back any that are left.


def create_app(backend: Backend) -> FastAPI:
    backend.settings.operator_token()  # With none, it must not start.
    app = FastAPI(
        title="Hotwash",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        lifespan=_storing_receipts_at_the_end,
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state = app_state(backend)
    [openapi_document] = (it for it in app.routes if isinstance(it, Route))  # FastAPI adds it by itself.
    declare(openapi_document, ANYONE)
    app.add_middleware(Guard, routes=app.routes)
    install_error_handlers(app)
    app.exception_handler(HTTPException)(answer_http_error)

    # The guard checks the token. This only gives the OpenAPI page its "Authorize" button.
    bearer = [Depends(HTTPBearer(auto_error=False))]
    app.include_router(recall.router, prefix="/v1", dependencies=bearer)  # First, as routes are tried in order.
    v1 = APIRouter(prefix="/v1", dependencies=bearer)
    features = (events, lessons, lesson_files, goals, aspirations, sparks, hypotheses, beliefs, claims, reflect, agents)
    for feature in (*features, dead, data, tokens):
        v1.include_router(feature.router)
    app.include_router(v1)
    app.include_router(health.router)
    app.include_router(reference_page.router)
    for pages in (assets, login, views, decision_pages, decisions, flower):
        app.include_router(pages.router)
    app.router.routes.append(mcp.route)
    app.openapi = _with_message_schemas(app.openapi)  # type: ignore[method-assign]
    read_rules(app.routes)  # The guard reads them only as serving starts. An undeclared route should fail here.
    return app


def _with_message_schemas(generate: Callable[[], dict[str, Any]]) -> Callable[[], dict[str, Any]]:
    """Wrap the OpenAPI generator so that it adds the messages' schemas.

    `POST /v1/events` reads its own body, so FastAPI doesn't know these models.
    """

    def openapi() -> dict[str, Any]:
        document = generate()
        references, found = models_json_schema(
            [(it, "validation") for it in MESSAGE_TYPES.values()], ref_template=_REFERENCE
        )
        document["components"]["schemas"] |= {**found["$defs"], "Message": {"anyOf": list(references.values())}}
        return document

    return openapi
