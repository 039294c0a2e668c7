from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from hotwash import HotwashError
from workers.admin.tables import metadata
from workers.settings import Settings
from workers.store import engine
from workers.store.engine import VERSION_TABLE
from workers.store.migrate import REVISIONS, migrate, require_current_schema, tables_created_by
from workers.store.transactions import Store


@pytest.fixture
def store(database_url, tmp_path):
    store = Store(engine.database_url(Settings(home=tmp_path, database_url=database_url)))
    yield store
    store.engine.dispose()


def test_the_migrations_give_the_tables_that_the_code_declares(store):
    migrate(store)
    with store.read() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        assert compare_metadata(context, metadata) == []
    assert tables_created_by(REVISIONS) == metadata.tables.keys()


def test_two_migrations_at_once_do_the_work_once(store):
    with pytest.raises(HotwashError, match="hotwash migrate"):
        require_current_schema(store)
    with ThreadPoolExecutor(2) as pool:
        assert {before for before, _ in pool.map(migrate, [store] * 2)} == {None, REVISIONS[-1]}
    require_current_schema(store)


def test_a_database_from_a_newer_release_is_left_alone(store):
    migrate(store)
    with store.write() as connection:
        connection.execute(text(f"UPDATE {VERSION_TABLE} SET version_num = '9999'"))
    with pytest.raises(HotwashError, match="newer release"):
        migrate(store)
