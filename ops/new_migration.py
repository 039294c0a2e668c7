"""Draft the next migration from what the tables in the code now say: `python ops/new_migration.py "Add goals"`."""

import sys
import tempfile
from pathlib import Path
from typing import Any, Literal

from alembic import command
from sqlalchemy import URL, False_

from workers.admin.tables import metadata
from workers.store.migrate import REVISIONS, alembic_config, migrate
from workers.store.schema import RowId, UtcTime
from workers.store.transactions import Store


def render_item(kind: str, item: Any, _: Any) -> str | Literal[False]:
    """Write a type or default in plain SQLAlchemy, as the project's own types change after a migration is written."""
    if kind == "type" and isinstance(item, UtcTime):
        return "sa.DateTime(timezone=True)"
    if kind == "server_default" and isinstance(getattr(item, "arg", None), False_):
        return "sa.false()"  # SQLite's own spelling, 0, is no boolean to PostgreSQL.
    return "ROW_ID" if kind == "type" and item is RowId else False


for table in metadata.tables.values():
    table.info.clear()  # Alembic would copy the declarations into the migration.

with tempfile.TemporaryDirectory() as folder:
    store = Store(URL.create("sqlite", database=str(Path(folder, "draft.db"))))
    if REVISIONS:
        migrate(store)
    with store.write() as connection:
        config = alembic_config(connection)
        config.attributes["render_item"] = render_item
        command.revision(config, message=sys.argv[1], autogenerate=True, rev_id=f"{len(REVISIONS) + 1:04}")
