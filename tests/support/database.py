"""One migrated database for a test process. Emptying it is far quicker than making one, and keeps compiled queries."""

import pytest
from sqlalchemy import event, text

from workers.admin.tables import metadata
from workers.settings import Settings
from workers.store import engine
from workers.store.migrate import migrate
from workers.store.transactions import Store


class ReusedDatabase:
    def __init__(self, url):
        self.url = url
        self.store = Store(engine.database_url(Settings(home=".", database_url=url)))
        if self.store.engine.dialect.name == "sqlite":
            # As with the tests' PostgreSQL: it survives a process's crash, and need not survive the machine's.
            event.listen(self.store.engine, "connect", lambda opened, _: opened.execute("PRAGMA synchronous=OFF"))
        migrate(self.store)

    def empty(self):
        with self.store.write() as connection:
            for table in reversed(metadata.sorted_tables):
                connection.execute(table.delete())
            if connection.dialect.name == "sqlite":
                connection.execute(text("DELETE FROM sqlite_sequence"))
            else:
                connection.execute(text("SELECT setval(oid, 1, false) FROM pg_class WHERE relkind = 'S'"))


on_sqlite = pytest.mark.parametrize("database", ["sqlite"], indirect=True)
"""For a test whose subject is not the database."""
