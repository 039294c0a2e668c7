"""What an operator can do from a page. Each goes back to that page, and says what it did."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response

from hotwash.errors import Refused
from hotwash.experience import ProjectName
from hotwash.fields import Name, Text
from workers.beliefs import links, revising
from workers.beliefs.responses import LinkAction
from workers.delivery import dead_letters
from workers.delivery.wake import wake_dispatch
from workers.goals.queue import show_goals
from workers.interfaces.dashboard.visit import CheckedVisit, PageRoute
from workers.interfaces.http.access import OPERATOR, allow
from workers.interfaces.http.context import LetterId, RecordId, changing
from workers.judgement.words import is_placeholder
from workers.lessons.bank.editing import LessonEdit, edit_lesson
from workers.lessons.bank.operator_actions import decide, move
from workers.lessons.queries import find_lesson
from workers.lessons.responses import LessonAction
from workers.reflect.proposals import micro_approvals
from workers.reflect.responses import Action
from workers.spark.goal_decisions import GoalAction, decide_on_goal
from workers.wording import where_it_holds

router = APIRouter(prefix="/ui", route_class=PageRoute, include_in_schema=False)

Back = Annotated[str, Form()]


@router.post("/lessons/{name}/move", dependencies=[allow(OPERATOR)])
def move_lesson(
    visit: CheckedVisit, name: Name, project: Annotated[ProjectName, Form()] = None, back: Back = "/"
) -> Response:
    """Move a lesson to a project, or with none have it hold everywhere."""
    with changing(visit.backend, visit.namespace) as change:
        move(change, name, project)
        lesson = find_lesson(change.connection, visit.namespace, name)
    return visit.go_back(back, f"{lesson.name} now holds {where_it_holds(lesson.project)}.")


@router.post("/lessons/{name}/edit", dependencies=[allow(OPERATOR)])
def edit(visit: CheckedVisit, name: Name, text: Annotated[Text, Form()], back: Back = "/") -> Response:
    """Reword a lesson. A browser sends its line breaks as CRLF."""
    if is_placeholder(text):
        raise Refused("Those words state no lesson. Retire it instead.")
    lesson = edit_lesson(visit.backend, visit.namespace, name, LessonEdit(text=text.replace("\r\n", "\n")))
    return visit.go_back(back, f"{lesson.id} is saved.")


@router.post("/lessons/{name}/{action}", dependencies=[allow(OPERATOR)])
def decide_on_lesson(visit: CheckedVisit, name: Name, action: LessonAction, back: Back = "/") -> Response:
    with changing(visit.backend, visit.namespace) as change:
        decide(change, name, action)
        lesson = find_lesson(change.connection, visit.namespace, name)
    blocks = {"block": "now blocks matching actions", "unblock": "no longer blocks", "split": "stands by itself again"}
    blocks |= {"pin": "is now pinned", "unpin": "is no longer pinned"}
    return visit.go_back(back, f"{lesson.name} {blocks.get(action, f'is now {lesson.status}')}.")


@router.post("/proposals/{name}/{action}", dependencies=[allow(OPERATOR)])
def decide_on_proposal(visit: CheckedVisit, name: Name, action: Action, back: Back = "/") -> Response:
    with changing(visit.backend, visit.namespace) as change:
        row = micro_approvals.act(change, name, action)
    filed = f" The goal {row.goal} is filed for it." if row.goal and action == "accept" else ""
    return visit.go_back(back, f"{row.name} is {row.status}.{filed}")


@router.post("/goals/{name}/{action}", dependencies=[allow(OPERATOR)])
def decide_on_filed_goal(visit: CheckedVisit, name: Name, action: GoalAction, back: Back = "/") -> Response:
    with changing(visit.backend, visit.namespace) as change:
        decide_on_goal(change, visit.backend.settings, name, action)
        [goal] = show_goals(change.connection, visit.namespace, [name], now=change.now)
    return visit.go_back(back, f"{name} is now {goal.status}. {goal.status_reason or ''}".strip())


@router.post("/links/{link_id}/{action}", dependencies=[allow(OPERATOR)])
def decide_on_link(visit: CheckedVisit, link_id: RecordId, action: LinkAction, back: Back = "/") -> Response:
    with changing(visit.backend, visit.namespace) as change:
        revising.decide_on_link(change, link_id, action)
        revising.revise(change, trigger="link")
    return visit.go_back(back, f"The link is {links.STATUS_AFTER[action]}.")


@router.post("/dead/{letter_id}/{action}", dependencies=[allow(OPERATOR)])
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
