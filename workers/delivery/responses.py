"""Accepted messages, dead letters and notices. The API and `--json` print these, so their fields are public."""

from datetime import datetime

from pydantic import BaseModel


class Accepted(BaseModel):
    """What became of a request's messages: how many there were, how many were repeats, and their keys."""

    published: int
    duplicate: int
    keys: list[str]
    warnings: list[str]


class DeadLetter(BaseModel):
    """A message that was refused, or a job that kept failing, with the reason."""

    id: int
    reason: str
    subject: str | None
    task: str | None
    at: datetime
    body: str


class RetriedLetter(BaseModel):
    """The result of retrying a dead letter. `retried` is false where it is still refused."""

    id: int
    reason: str
    retried: bool


class Notice(BaseModel):
    """Something that the service tells agents and operators, such as that a goal was filed."""

    id: int
    kind: str
    agent: str
    at: datetime
    subject_id: str
    text: str
