"""Errors whose text is written for the user: the cause, then the cure."""


class HotwashError(Exception):
    """The base of every error that Hotwash raises on purpose."""


class InvalidMessage(HotwashError, ValueError):
    """A message cannot be accepted as it is. Sending it again will not help."""


class MessageTooLarge(InvalidMessage):
    """A message or a request is past a size limit."""


class ServiceUnavailable(HotwashError, ConnectionError):
    """Redis or the API did not answer. It is safe to try again."""


class NotFound(HotwashError, LookupError):
    """No record has the given id."""


class Refused(HotwashError):
    """A record's present state does not allow what was asked."""


class NotHotwash(HotwashError):
    """Some other program answers at the address."""


class NotSignedIn(HotwashError):
    """The token is missing, wrong or revoked."""


class Forbidden(HotwashError):
    """The token does not reach what was asked for."""


class ClaimError(HotwashError):
    """A research claim cannot be read or saved.

    `error_type` is `not_found`, `duplicate_id`, `missing_evidence` or `expired`.
    """

    def __init__(self, message: str, error_type: str = "") -> None:
        super().__init__(message)
        self.error_type = error_type


def claim_error_as_json(error: ClaimError) -> dict[str, object]:
    """Return the JSON that the API and the MCP tools give for a refused claim."""
    return {"error": True, "error_type": error.error_type, "message": str(error)}


_BY_STATUS: dict[int, type[HotwashError]] = {
    401: NotSignedIn,
    403: Forbidden,
    404: NotFound,
    409: Refused,
    413: InvalidMessage,
    422: InvalidMessage,
    503: ServiceUnavailable,
}


def error_for(status: int) -> type[HotwashError]:
    """Return the kind of error that an HTTP status of the API stands for."""
    return _BY_STATUS.get(status, HotwashError)
