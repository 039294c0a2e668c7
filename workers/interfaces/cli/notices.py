"""`hotwash notices`: list what the service has for agents and operators."""

from typing import Annotated

import typer

from workers.delivery.responses import Notice
from workers.interfaces.cli.answers import show_rows
from workers.interfaces.cli.options import Json, Namespace, OnlyAgent, Service
from workers.interfaces.cli.terminal import Columns, one_line


def notices(
    after: Annotated[int, typer.Option(min=0, help="Show only those after this id.")] = 0,
    namespace: Namespace = None,
    agent: OnlyAgent = None,
    as_json: Json = False,
) -> None:
    """List the notices for agents and operators, such as filed goals and questions."""
    columns: Columns[Notice] = {
        "Id": lambda it: it.id,
        "Kind": lambda it: it.kind,
        "Agent": lambda it: it.agent,
        "About": lambda it: one_line(it.subject_id, 20),
        "Notice": lambda it: it.text,
    }
    found = Service(namespace).pages(Notice, "notices", after=after, agent=agent)
    show_rows(found, columns, as_json=as_json, if_empty="No notices.")
