"""Tokens that belong to one namespace. Only a token's digest is stored."""

import hashlib
import secrets
from typing import Any

from sqlalchemy import Connection, Row, insert, select, update

from hotwash.discovery import TOKEN_PREFIX
from hotwash.errors import NotFound
from workers.admin.responses import NewToken, Role, Token
from workers.admin.tables import tokens
from workers.store.transactions import Change


def digest_of(secret: str) -> str:
    """A token has 192 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _report(row: Row[Any]) -> Token:
    return Token(**row._mapping, id=row.name)


def create_token(change: Change, *, role: Role, label: str | None) -> NewToken:
    secret = TOKEN_PREFIX + secrets.token_hex(24)
    new = {"namespace": change.namespace, "name": change.next_name("token"), "role": role, "label": label}
    row = change.connection.execute(
        insert(tokens).values(**new, digest=digest_of(secret), created_at=change.now).returning(tokens)
    ).one()
    return NewToken(**vars(_report(row)), token=secret)


def list_tokens(connection: Connection, namespace: str) -> list[Token]:
    statement = select(tokens).where(tokens.c.namespace == namespace).order_by(tokens.c.created_at, tokens.c.name)
    return list(map(_report, connection.execute(statement)))


def revoke_token(change: Change, id_or_secret: str) -> Token:
    """A secret names its own namespace, so one that has leaked can be revoked with nothing else in hand."""
    by_id = (tokens.c.namespace == change.namespace) & (tokens.c.name == id_or_secret)
    this = by_id | (tokens.c.digest == digest_of(id_or_secret))
    change.connection.execute(update(tokens).where(this, tokens.c.revoked_at.is_(None)).values(revoked_at=change.now))
    row = change.connection.execute(select(tokens).where(this)).first()
    if row is None:
        raise NotFound(f"Namespace '{change.namespace}' has no such token. `hotwash token list` shows them.")
    return _report(row)


def live_token(connection: Connection, digest: str) -> Token | None:
    row = connection.execute(select(tokens).where(tokens.c.digest == digest, tokens.c.revoked_at.is_(None))).first()
    return _report(row) if row else None
