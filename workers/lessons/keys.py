"""The digests by which lessons and sessions are looked up."""

from hotwash.messages import Message
from workers.judgement.words import digest

_WORDING_LENGTH, _PROJECT_LENGTH, _SESSION_LENGTH = 64, 16, 32


def in_project(text_key: str, project: str | None) -> str:
    """Return the key of the same wording in a project, or with None everywhere.

    All of a wording's keys start alike, so one range of the index finds them.
    """
    return text_key[:_WORDING_LENGTH] + (digest(project)[:_PROJECT_LENGTH] if project else "")


def session_key(agent: str, session_id: str | None) -> str | None:
    """Return the key of an agent's session. Two agents may use one id."""
    return digest(agent, session_id)[:_SESSION_LENGTH] if session_id else None


def session_of(message: Message) -> str | None:
    """Return the key of the session that a message names."""
    return session_key(message.agent, message.session_id)
