"""List what agents' tools and operators' set-ups name: MCP tools, settings, metrics, tasks, schedules and tables."""

from importlib import import_module

from celery import Celery
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import inspect

from beat_schedule import beat_schedule
from tests.compatibility.surface.shapes import of_schema
from workers.celery import TASK_MODULES
from workers.delivery.kinds import KINDS
from workers.settings import Settings


def mcp_tools(bench):
    """Yield an item for each tool and argument that the MCP server announces."""
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    answer = bench.http.post("/mcp", json=request, headers={"Accept": "application/json, text/event-stream"})
    for tool in answer.raise_for_status().json()["result"]["tools"]:
        yield from of_schema(("mcp tools", tool["name"]), tool["inputSchema"], is_input=True)


def settings():
    """Yield an item for each setting."""
    return of_schema(("settings",), Settings.model_json_schema(), is_input=True)


def metrics(bench):
    """Yield an item for each metric of a scrape, and for each of its labels with the values that it has."""
    for family in text_string_to_metric_families(bench.http.get("/metrics").raise_for_status().text):
        for sample in family.samples:
            yield ("metrics", sample.name), {family.type}
            for label, value in sample.labels.items():
                yield ("metrics", sample.name, label), set() if label == "namespace" else {f"={value}"}


def tasks():
    """Yield an item for each Celery task, with its queue, and for each of beat's entries."""
    for module in TASK_MODULES:
        import_module(module)
    # Any app gets the shared tasks, and the real one would need a broker's address.
    for name in Celery(set_as_current=False).tasks:
        if name.startswith("hotwash."):
            yield ("tasks", name), {f"queue {KINDS[name].queue}"}
    for name, entry in beat_schedule.items():
        yield ("schedules", name), {entry["task"]}


def tables(bench):
    """Yield an item for each table and column of a migrated store."""
    for (_, table), columns in inspect(bench.store.engine).get_multi_columns().items():
        yield from ((("tables", table, column["name"]), set()) for column in columns)
