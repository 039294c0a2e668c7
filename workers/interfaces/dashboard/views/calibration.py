"""The accuracy report, with the predictions that are still open."""

from typing import Literal

from fastapi import Response

from hotwash.fields import Name
from workers.admin.browse.predictions import forecasters, open_predictions
from workers.hypotheses.accuracy.report import accuracy_report
from workers.interfaces.dashboard.views.common import page_router
from workers.interfaces.dashboard.visit import TheVisit
from workers.interfaces.http.access import OPERATOR, allow
from workers.interfaces.http.context import Offset, Reader
from workers.interfaces.pages.accuracy import accuracy_context
from workers.store import clock

router = page_router()


@router.get("/ui/calibration", dependencies=[allow(OPERATOR)])
def calibration(visit: TheVisit, connection: Reader, agent: Name | Literal[""] = "", offset: Offset = 0) -> Response:
    namespace, whose = visit.namespace, agent or None
    return visit.page(
        "calibration",
        **accuracy_context(accuracy_report(connection, namespace, whose, now=clock.now())),
        agent=whose,
        agents=forecasters(connection, namespace),
        open=open_predictions(connection, namespace, whose, offset=offset),
    )
