"""Accepted messages, dead letters and notices. The API and `--json` print these, so their fields are public."""

from datetime import datetime

from pydantic import BaseModel


class Accepted(BaseModel):
    published: int
    duplicate: int
    keys: list[str]
    warnings: list[str]


class DeadLetter(BaseModel):
    id: int
    reason: str
    subject: str | None
    task: str | None
    at: datetime
    body: str


class RetriedLetter(BaseModel):
    id: int
    reason: str
    retried: bool


class Notice(BaseModel):
    id: int
    kind: str
    agent: str
    at: datetime
    subject_id: str
    text: str
