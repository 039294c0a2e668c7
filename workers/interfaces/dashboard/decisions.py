"""What an operator can do from a page. Each goes back to that page, and says what it did."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Path, Response

from hotwash.fields import Name
from workers.beliefs import links
from workers.beliefs.revising import run_on_the_store
from workers.delivery import dead_letters
from workers.delivery.wake import wake_dispatch
from workers.interfaces.dashboard.visit import CheckedVisit, PageRoute
from workers.interfaces.http.context import changing
from workers.interfaces.http.dead import LetterId
from workers.interfaces.http.reflect import STATUS_AFTER, Action
from workers.lessons.decisions import decide
from workers.lessons.queries import find_lesson
from workers.lessons.reports import LessonAction
from workers.reflect import questions

router = APIRouter(prefix="/ui", route_class=PageRoute, include_in_schema=False)

Back = Annotated[str, Form()]


@router.post("/lessons/{name}/{action}")
def decide_on_lesson(visit: CheckedVisit, name: Name, action: LessonAction, back: Back = "/") -> Response:
    with changing(visit.backend, visit.namespace) as change:
        decide(change, name, action)
        lesson = find_lesson(change.connection, visit.namespace, name)
    blocks = {"block": "now blocks matching actions", "unblock": "no longer blocks", "split": "stands by itself again"}
    return visit.go_back(back, f"{lesson.name} {blocks.get(action, f'is now {lesson.status}')}.")


@router.post("/proposals/{name}/{action}")
def decide_on_proposal(visit: CheckedVisit, name: Name, action: Action, back: Back = "/") -> Response:
    with changing(visit.backend, visit.namespace) as change:
        row = questions.act(change, name, STATUS_AFTER[action], note=None, session=None)
    filed = f" The goal {row.goal} is filed for it." if row.goal and action == "accept" else ""
    return visit.go_back(back, f"{row.name} is {row.status}.{filed}")


@router.post("/links/{link_id}/{action}")
def decide_on_link(
    visit: CheckedVisit,
    link_id: Annotated[int, Path(ge=0, lt=2**53)],
    action: Literal["confirm", "reject"],
    back: Back = "/",
) -> Response:
    with changing(visit.backend, visit.namespace) as change:
        link = links.decide_link(change, link_id, "confirmed" if action == "confirm" else "rejected")
        run_on_the_store(change, trigger="link")
    return visit.go_back(back, f"The link is {link.status}.")


@router.post("/dead/{letter_id}/{action}")
def decide_on_letter(
    visit: CheckedVisit, letter_id: LetterId, action: Literal["retry", "discard"], back: Back = "/"
) -> Response:
    with visit.backend.store.write() as connection:
        if action == "discard":
            dead_letters.discard_letter(connection, visit.namespace, letter_id)
            outcome = "is discarded"
        elif dead_letters.retry_letter(connection, visit.namespace, letter_id).retried:
            outcome = "is queued again"
        else:
            outcome = "is still not valid. Publish a corrected message, and discard this one"
    wake_dispatch(visit.backend.redis)
    return visit.go_back(back, f"Dead letter {letter_id} {outcome}.")
