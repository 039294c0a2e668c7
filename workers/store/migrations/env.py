"""Alembic's entry point. `workers.store.migrate` passes in the connection."""

from alembic import context

from workers.store.engine import VERSION_TABLE
from workers.store.schema import metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    version_table=VERSION_TABLE,
    transactional_ddl=True,
    render_item=context.config.attributes.get("render_item"),
)
with context.begin_transaction():
    context.run_migrations()
