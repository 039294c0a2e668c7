"""Health checks and metrics, for supervisors, load balancers and Prometheus. Only the metrics need a token."""

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse
from redis import RedisError
from sqlalchemy import select
from sqlalchemy.exc import SQLAlchemyError

from hotwash.errors import ServiceUnavailable
from workers.admin.metrics import render_metrics
from workers.interfaces.http.access import AGENT, ANYONE, allow
from workers.interfaces.http.context import Filter, TheBackend

router = APIRouter(tags=["health"])


@router.get("/healthz", dependencies=[allow(ANYONE)])
async def alive() -> dict[str, str]:
    """Report that the process answers."""
    return {"status": "ok"}


@router.get("/readyz", dependencies=[allow(ANYONE)])
def ready(backend: TheBackend) -> dict[str, str]:
    """Check that the database and Redis answer too."""
    try:
        with backend.store.read() as connection:
            connection.execute(select(1))
        backend.redis.ping()
    except SQLAlchemyError:
        raise ServiceUnavailable("The database is not answering.") from None
    except RedisError:
        raise ServiceUnavailable("Redis is not answering.") from None
    return {"status": "ok"}


@router.get("/metrics", dependencies=[allow(AGENT)], response_class=PlainTextResponse)
def metrics(backend: TheBackend, namespace: Filter = None) -> PlainTextResponse:
    """Return the metrics for Prometheus. With the service's own token, they cover every namespace."""
    return PlainTextResponse(render_metrics(backend, namespace), media_type="text/plain; version=0.0.4")
