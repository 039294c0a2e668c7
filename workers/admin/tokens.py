"""Tokens that belong to one namespace. Only a token's digest is stored."""

import hashlib
import secrets
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, insert, select, update

from hotwash.discovery import TOKEN_PREFIX
from hotwash.errors import NotFound
from workers.admin.responses import NewToken, Role, Token
from workers.admin.tables import tokens
from workers.store.paging import Window
from workers.store.rows import each, first_of, one_of, row_of, select_for
from workers.store.transactions import Change


@row_of(tokens)
class TokenRow(NamedTuple):
    """A token as it is stored, without its digest."""

    namespace: str
    name: str
    role: Role
    label: str | None
    created_at: datetime
    revoked_at: datetime | None


def digest_of(secret: str) -> str:
    """Return the SHA-256 under which a token is stored.

    A token has 192 random bits, so a slow hash would add nothing.
    """
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _report(row: TokenRow) -> Token:
    return Token(**row._asdict(), id=row.name)


def create_token(change: Change, *, role: Role, label: str | None) -> NewToken:
    """Create a token and return it with its secret, which cannot be read again."""
    secret = TOKEN_PREFIX + secrets.token_hex(24)
    new = {"namespace": change.namespace, "name": change.next_name("token"), "role": role, "label": label}
    created = change.connection.execute(
        insert(tokens).values(**new, digest=digest_of(secret), created_at=change.now).returning(tokens)
    )
    return NewToken(**vars(_report(one_of(TokenRow, created))), token=secret)


def list_tokens(connection: Connection, namespace: str, page: Window) -> list[Token]:
    """Return a namespace's tokens, revoked ones too, the oldest first."""
    statement = select(tokens).where(tokens.c.namespace == namespace).order_by(tokens.c.created_at, tokens.c.name)
    return list(map(_report, each(TokenRow, connection.execute(page.of(statement)))))


def revoke_token(change: Change, id_or_secret: str) -> Token:
    """Revoke a token by its id or its secret, and return it.

    A secret names its own namespace, so one that has leaked can be revoked with nothing else in hand.
    """
    by_id = (tokens.c.namespace == change.namespace) & (tokens.c.name == id_or_secret)
    this = by_id | (tokens.c.digest == digest_of(id_or_secret))
    change.connection.execute(update(tokens).where(this, tokens.c.revoked_at.is_(None)).values(revoked_at=change.now))
    row = first_of(TokenRow, change.connection.execute(select(tokens).where(this)))
    if row is None:
        raise NotFound(f"Namespace '{change.namespace}' has no such token. `hotwash token list` shows them.")
    return _report(row)


def live_token(connection: Connection, digest: str) -> Token | None:
    """Return the token with this digest, or None where it is unknown or revoked."""
    live = select_for(TokenRow, tokens).where(tokens.c.digest == digest, tokens.c.revoked_at.is_(None))
    row = first_of(TokenRow, connection.execute(live))
    return _report(row) if row else None
