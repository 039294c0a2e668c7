"""`hotwash notices`."""

from typing import Annotated, Any

import typer

from workers.interfaces.cli.options import Json, Namespace, OnlyAgent, Service
from workers.interfaces.cli.terminal import one_line, print_rows


def notices(
    after: Annotated[int, typer.Option(min=0, help="Only those after this id.")] = 0,
    namespace: Namespace = None,
    agent: OnlyAgent = None,
    as_json: Json = False,
) -> None:
    """List what the service has for agents and operators."""
    columns: dict[str, Any] = {
        "Id": "id",
        "Kind": "kind",
        "Agent": "agent",
        "About": lambda it: one_line(it["subject_id"], 20),
        "Notice": "text",
    }
    print_rows(
        list(Service(namespace).pages("notices", after=after, agent=agent)),
        columns,
        as_json=as_json,
        if_empty="No notices.",
    )
