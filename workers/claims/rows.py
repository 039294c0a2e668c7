"""The rows of the claim tables, as typed records."""

from datetime import datetime
from typing import NamedTuple

from hotwash.claims import Level
from workers.claims.tables import claims
from workers.store.rows import row_of


@row_of(claims)
class ClaimRow(NamedTuple):
    """A research claim as it is stored, without its evidence. Its `name` is the id that callers use."""

    id: int
    namespace: str
    subject_key: str
    subject: str
    name: str
    agent: str
    level: Level
    topic: str
    created_at: datetime
    updated_at: datetime
    renewed_at: datetime
    expires_at: datetime | None
    claim: str
    in_beliefs: str
