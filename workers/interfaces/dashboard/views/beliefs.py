"""The pages of beliefs."""

from typing import Literal

from fastapi import Response

from hotwash.errors import NotFound
from hotwash.fields import Name
from hotwash.messages import TruthValue
from workers.admin.browse.beliefs import find_beliefs, histories
from workers.beliefs.queries import list_beliefs
from workers.interfaces.dashboard.views.common import TheSearch, page_router
from workers.interfaces.dashboard.visit import TheVisit
from workers.interfaces.http.access import OPERATOR, allow
from workers.interfaces.http.context import Offset, Reader
from workers.store import clock

router = page_router()


@router.get("/ui/beliefs", dependencies=[allow(OPERATOR)])
def belief_list(
    visit: TheVisit,
    connection: Reader,
    search: TheSearch,
    only: TruthValue | Literal["escalated"] | None = None,
    offset: Offset = 0,
) -> Response:
    found = find_beliefs(connection, visit.namespace, search, only=only, offset=offset)
    start = min((history[0].at for history in found.page.items), default=None)
    return visit.page("beliefs", found=found, start=start, now=clock.now(), only=only, q=search.text)


@router.get("/ui/beliefs/{node_id}", dependencies=[allow(OPERATOR)])
def belief(visit: TheVisit, connection: Reader, node_id: Name) -> Response:
    found = list_beliefs(connection, visit.namespace, node_id=node_id)
    if not found:
        raise NotFound(f"Namespace '{visit.namespace}' has no belief '{node_id}'.")
    [history] = histories(connection, visit.namespace, [node_id])
    return visit.page("belief", belief=found[0], history=history, now=clock.now())
