"""What all tables share, and the few that belong to no feature."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Double,
    Integer,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    false,
)

from workers.store.declarations import (
    NOT_USER_TEXT,
    OWN_STEP,
    kept_for_ever,
)

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)

# SQLite numbers rows by itself only in a column that is spelled INTEGER.
RowId = BigInteger().with_variant(Integer(), "sqlite")


class UtcTime(TypeDecorator[datetime]):
    """A time that is stored and read in UTC. SQLite keeps no zone, and PostgreSQL answers in the session's."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: Any, dialect: Dialect) -> datetime | None:
        moment: datetime | None = value
        return moment and (moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC))


namespaces = Table(
    "namespaces",
    metadata,
    Column("name", Text, primary_key=True, info=NOT_USER_TEXT),
    Column("revision", BigInteger, nullable=False),
    # The revision at which rows were last deleted. An index that is older cannot catch up, and starts afresh.
    Column("purged_at", BigInteger, nullable=False, server_default="0"),
    # Set while an import or a forget is unfinished. See `workers.admin.fence`.
    Column("fenced_for", Text, info=NOT_USER_TEXT),
    Column("fence_holder", Text, info=NOT_USER_TEXT),
    Column("fence_expires_at", Double),
    Column("is_hidden", Boolean, nullable=False, server_default=false()),
    info=kept_for_ever(),
)

# What another process needs to finish or undo a fenced write. The notes go when the fence does.
fence_notes = Table(
    "fence_notes",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False, index=True, info=NOT_USER_TEXT),
    Column("note", JSON, nullable=False, info=OWN_STEP),
    info=kept_for_ever(),
)

counters = Table(
    "counters",
    metadata,
    Column("namespace", Text, primary_key=True, info=NOT_USER_TEXT),
    Column("name", Text, primary_key=True, info=OWN_STEP),
    Column("value", BigInteger, nullable=False),
    info=kept_for_ever(),
)
