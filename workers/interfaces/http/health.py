"""For supervisors and load balancers. These need no token, and reveal no data."""

from fastapi import APIRouter
from fastapi.responses import RedirectResponse
from redis import RedisError
from sqlalchemy import select
from sqlalchemy.exc import SQLAlchemyError

from hotwash.errors import ServiceUnavailable
from workers.interfaces.http.context import TheBackend

router = APIRouter(tags=["health"])


@router.get("/", include_in_schema=False)
async def front_page() -> RedirectResponse:
    return RedirectResponse("docs")


@router.get("/healthz")
async def alive() -> dict[str, str]:
    """The process answers."""
    return {"status": "ok"}


@router.get("/readyz")
def ready(backend: TheBackend) -> dict[str, str]:
    """The database and Redis answer too."""
    try:
        with backend.store.read() as connection:
            connection.execute(select(1))
        backend.redis.ping()
    except SQLAlchemyError:
        raise ServiceUnavailable("The database is not answering.") from None
    except RedisError:
        raise ServiceUnavailable("Redis is not answering.") from None
    return {"status": "ok"}
