"""Every refusal is `{"detail": "<cause and cure>"}`."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from sqlalchemy.exc import SQLAlchemyError

from hotwash.envelope import describe_errors
from hotwash.errors import ClaimError, HotwashError, MessageTooLarge, NotFound, Refused, ServiceUnavailable
from hotwash.json_input import storable
from workers.store.engine import describe_error, is_outage

_STATUS_CODES = {MessageTooLarge: 413, NotFound: 404, Refused: 409, ServiceUnavailable: 503}


def _refusal(status_code: int, detail: str) -> JSONResponse:
    return JSONResponse({"detail": storable(detail)}, status_code)


def install_error_handlers(app: FastAPI) -> None:
    @app.exception_handler(HotwashError)
    def known(_: Request, error: HotwashError) -> JSONResponse:
        return _refusal(_STATUS_CODES.get(type(error), 422), str(error))

    @app.exception_handler(ClaimError)
    def about_a_claim(_: Request, error: ClaimError) -> JSONResponse:
        status_code = {"not_found": 404, "missing_evidence": 422}.get(error.error_type, 409)
        return JSONResponse({"detail": str(error), **error.as_json()}, status_code)

    @app.exception_handler(RequestValidationError)
    def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        errors = [{**it, "loc": it["loc"][1:] or it["loc"]} for it in error.errors()]
        if any(it["type"] == "json_invalid" for it in errors):
            return _refusal(422, "The body is not valid JSON.")
        return _refusal(422, describe_errors(errors))  # type: ignore[arg-type]

    @app.exception_handler(SQLAlchemyError)
    def database(_: Request, error: SQLAlchemyError) -> JSONResponse:
        if not is_outage(error):
            raise error
        return _refusal(503, f"The database is not answering ({describe_error(error)}). Try again shortly.")

    @app.exception_handler(Exception)
    def unexpected(_: Request, error: Exception) -> JSONResponse:
        return _refusal(500, f"The service failed on this request ({type(error).__name__}). Its log has the details.")
