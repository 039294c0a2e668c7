"""One migrated database for a test process. Emptying it is far quicker than making one, and keeps compiled queries."""

import pytest
from sqlalchemy import event

from workers.admin.tables import metadata
from workers.settings import Settings
from workers.store import engine
from workers.store.migrate import migrate
from workers.store.transactions import Store

_DELETES = [f'DELETE FROM "{table.name}"' for table in reversed(metadata.sorted_tables)]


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
            if connection.dialect.name == "sqlite":
                for statement in (*_DELETES, "DELETE FROM sqlite_sequence"):
                    connection.exec_driver_sql(statement)
            else:
                restart = "SELECT setval(oid, 1, false) FROM pg_class WHERE relkind = 'S'"
                connection.exec_driver_sql("; ".join((*_DELETES, restart)))


on_sqlite = pytest.mark.parametrize("database", ["sqlite"], indirect=True)
"""For a test whose subject is not the database."""
databases_in_turn = pytest.mark.databases_in_turn
"""For a test with several cases whose differences are not the database's: each runs once, on each database in turn."""
