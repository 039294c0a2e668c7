"""Read all rows of a store or an export with no help from the service, and find the values that went missing."""

import json
from collections import defaultdict

from sqlalchemy import MetaData, create_engine, select


def read_store(url):
    """Return each table's rows, and the names of the columns of its primary key."""
    engine, metadata = create_engine(url.replace("postgresql:", "postgresql+psycopg:")), MetaData()
    with engine.connect() as connection:
        metadata.reflect(connection)
        tables = {name: it for name, it in metadata.tables.items() if name != "hotwash_version"}
        rows = {name: [dict(row) for row in connection.execute(select(it)).mappings()] for name, it in tables.items()}
    engine.dispose()
    return rows, {name: it.primary_key.columns.keys() for name, it in tables.items()}


def read_export(content):
    """Return each table's rows."""
    rows = defaultdict(list)
    for line in map(json.loads, content.splitlines()[1:-1]):
        rows[line["table"]].append(line["row"])
    return dict(rows)


def losses(before, after, keys):
    """Return a line for each table, row or value of `before` that `after` lacks. It may hold more of each."""
    found = set()
    for table, rows in before.items():
        by_key = {tuple(row.get(it) for it in keys[table]): row for row in after.get(table, ())}
        for row in rows:
            if (now := by_key.get(tuple(row[it] for it in keys[table]))) is None:
                found.add(f"{table} has lost rows")
            else:
                found |= {f"{table}.{it} is gone" for it in row if it not in now}
                found |= {f"{table}.{it} has lost values" for it in row if it in now and not _holds(now[it], row[it])}
    return sorted(found)


def _holds(now, before):
    """Say whether a value is still there. A JSON object may have gained keys."""
    if isinstance(before, dict) and isinstance(now, dict):
        return all(name in now and _holds(now[name], it) for name, it in before.items())
    if isinstance(before, list) and isinstance(now, list):
        return len(now) == len(before) and all(map(_holds, now, before))
    return now == before
