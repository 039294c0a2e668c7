"""Turn errors into responses. Every refusal is `{"detail": "<cause and cure>"}`."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from sqlalchemy.exc import SQLAlchemyError

from hotwash.envelope import describe_errors
from hotwash.errors import (
    ClaimError,
    Forbidden,
    HotwashError,
    MessageTooLarge,
    NotFound,
    NotSignedIn,
    Refused,
    ServiceUnavailable,
    claim_error_as_json,
)
from hotwash.json_input import storable
from workers.errors import describe_error
from workers.store.engine import is_outage
from workers.store.fences import Fenced

EXPECTED_ERRORS = (HotwashError, RequestValidationError, SQLAlchemyError)
_STATUS_CODES = {
    NotSignedIn: 401,
    Forbidden: 403,
    NotFound: 404,
    Refused: 409,
    MessageTooLarge: 413,
    ServiceUnavailable: 503,
    Fenced: 503,
}


def status_and_detail(error: Exception) -> tuple[int, str]:
    """Return the HTTP status and the message for an error.

    A database error that is no outage is a fault of ours, and is raised again for the log.
    """
    if isinstance(error, ClaimError):
        return {"not_found": 404, "missing_evidence": 422}.get(error.error_type, 409), str(error)
    if isinstance(error, HotwashError):
        return _STATUS_CODES.get(type(error), 422), str(error)
    if isinstance(error, RequestValidationError):
        errors = [{**it, "loc": it["loc"][1:] or it["loc"]} for it in error.errors()]
        if any(it["type"] == "json_invalid" for it in errors):
            return 422, "The body is not valid JSON."
        return 422, describe_errors(errors)  # type: ignore[arg-type]
    if is_outage(error):
        return 503, f"The database is not answering ({describe_error(error)}). Try again shortly."
    raise error


def refusal_for(error: Exception) -> JSONResponse:
    status, detail = status_and_detail(error)
    about_a_claim = claim_error_as_json(error) if isinstance(error, ClaimError) else {}
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JSONResponse({"detail": storable(detail), **about_a_claim}, status, headers=headers)


def install_error_handlers(app: FastAPI) -> None:
    for expected in EXPECTED_ERRORS:
        app.add_exception_handler(expected, lambda _, error: refusal_for(error))

    @app.exception_handler(Exception)
    def unexpected(_: Request, error: Exception) -> JSONResponse:
        detail = f"The service failed on this request ({type(error).__name__}). Its log has the details."
        return JSONResponse({"detail": detail}, 500)
