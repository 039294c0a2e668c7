"""Who makes predictions, and which are still open."""

from sqlalchemy import Connection, select

from hotwash.hypotheses import Hypothesis
from workers.admin.browse.pages import Page, page_of_query
from workers.hypotheses.queries import as_hypothesis
from workers.hypotheses.rows import HypothesisRow
from workers.hypotheses.rules.stages import OPEN_STAGES
from workers.hypotheses.tables import hypotheses
from workers.store.rows import each


def forecasters(connection: Connection, namespace: str) -> list[str]:
    """Return the names of the agents that have a hypothesis, sorted."""
    return sorted(connection.scalars(select(hypotheses.c.agent).filter_by(namespace=namespace).distinct()))


def open_predictions(connection: Connection, namespace: str, agent: str | None, *, offset: int) -> Page[Hypothesis]:
    """Return a page of the hypotheses that have no outcome yet, the oldest first."""
    unresolved = select(hypotheses).where(hypotheses.c.namespace == namespace, hypotheses.c.stage.in_(OPEN_STAGES))
    if agent:
        unresolved = unresolved.where(hypotheses.c.agent == agent)
    in_order = unresolved.order_by(hypotheses.c.id)
    return page_of_query(connection, in_order, offset, lambda rows: list(map(as_hypothesis, each(HypothesisRow, rows))))
