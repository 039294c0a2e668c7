"""Responses that belong to no feature, apart from the routes so that the command line needs no FastAPI to read them."""

from pydantic import BaseModel

from workers.beliefs.events import Event


class LoggedEvent(BaseModel):
    """An event of the belief log, with its place in it."""

    id: int
    event: Event
