"""Import under another namespace's name. Keys that are unique in the whole database are made anew."""

import hashlib
import json
from contextlib import suppress
from typing import Any

from sqlalchemy import Table

from hotwash.envelope import seal
from hotwash.errors import InvalidMessage
from workers.delivery.tables import MessageState


def rename(table: Table, row: dict[str, Any], namespace: str) -> None:
    """Rewrite in place the keys and bodies in a row that are tied to the namespace which it came from."""

    def derived(old: str) -> str:
        return hashlib.sha256(f"{namespace}\n{old}".encode()).hexdigest()[: max(len(old), 32)]

    briefing = "id" if table.name == "briefings" else "briefing_id"
    for name in (briefing, "entry_digest"):
        if row.get(name):
            row[name] = derived(row[name])
    if table.name == "messages":
        row.update(_resealed(row, namespace) or {"key": derived(row["key"])})
        if told := json.loads(row["body"] or "{}").get("briefing_id"):
            row["body"] = json.dumps(json.loads(row["body"]) | {"briefing_id": derived(told)}, ensure_ascii=False)
    elif table.name == "dead_letters" and row["body"]:
        with suppress(ValueError, TypeError):  # A retry must not put it into the namespace that it came from.
            fields = {name: it for name, it in dict(json.loads(row["body"])).items() if name.lower() != "namespace"}
            row["body"] = json.dumps(fields | {"namespace": namespace}, ensure_ascii=False)


def _resealed(row: dict[str, Any], namespace: str) -> dict[str, str] | None:
    """Return a message's key, hash and body as if it had been published to this namespace.

    Returns None where too little of the message is left to work out its key.
    """
    if row["state"] != MessageState.FORGOTTEN:
        with suppress(InvalidMessage):
            fields = json.loads(row["body"])
            if seal(fields).key == row["key"]:
                moved = seal(fields | {"namespace": namespace})
                return {"key": moved.key, "content_hash": moved.content_hash, "body": moved.body}
    return None
