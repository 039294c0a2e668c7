"""Write all that a namespace holds, as of one moment."""

import json
from typing import IO

from sqlalchemy import func, select

from hotwash.errors import NotFound
from workers.admin.ownership import OWNED_TABLES, allow_a_long_transaction, owned_by
from workers.admin.responses import Transferred
from workers.admin.transfer.file_format import Header, encode, is_numbered
from workers.store import clock
from workers.store.fences import Fenced, fenced_for
from workers.store.migrate import REVISIONS
from workers.store.schema import namespaces
from workers.store.transactions import Store


def export_namespace(store: Store, namespace: str, file: IO[bytes]) -> Transferred:
    """Write a namespace to a file as JSON Lines, and return how many rows each table gave."""

    def write(line: object) -> None:
        file.write(json.dumps(line, default=encode, ensure_ascii=False, separators=(",", ":")).encode() + b"\n")

    with store.snapshot() as connection:
        allow_a_long_transaction(connection)
        revision = connection.scalar(select(namespaces.c.revision).filter_by(name=namespace))
        if revision is None:
            raise NotFound(f"There is no namespace '{namespace}': nothing has been published to it.")
        if work := fenced_for(connection, namespace):
            raise Fenced(namespace, work)
        ids: dict[str, tuple[int, int]] = {}
        for table in filter(is_numbered, OWNED_TABLES):
            ends = select(func.min(table.c.id), func.max(table.c.id)).where(owned_by(table, namespace))
            lowest, highest = connection.execute(ends).one()
            ids |= {table.name: (lowest, highest)} if lowest is not None else {}
        header = Header(schema_revision=REVISIONS[-1], namespace=namespace, revision=revision, at=clock.now(), ids=ids)
        write(header.model_dump())
        counts: dict[str, int] = {}
        for table in OWNED_TABLES:
            rows = select(table).where(owned_by(table, namespace)).order_by(*table.primary_key)
            for row in connection.execute(rows.execution_options(yield_per=500)).mappings():
                write({"table": table.name, "row": dict(row)})
                counts[table.name] = counts.get(table.name, 0) + 1
        write({"end": counts})
    return Transferred(namespace=namespace, rows=counts)
