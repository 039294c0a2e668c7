"""What an operator can do from a page. Each form goes back to its page, which says all that was changed."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Form, Request, Response

from hotwash.errors import NotFound, Refused
from hotwash.experience import ProjectName
from hotwash.fields import Name, Text
from hotwash.messages import LessonStated
from workers.admin.deciding.once import Seen, decide_once
from workers.admin.deciding.states import Subject
from workers.beliefs import links, revising
from workers.beliefs.responses import LinkAction
from workers.delivery import dead_letters
from workers.delivery.wake import wake_dispatch
from workers.interfaces.dashboard.cookies import Flash
from workers.interfaces.dashboard.visit import CheckedVisit, PageRoute, Visit, local_path, render
from workers.interfaces.http.access import OPERATOR, allow
from workers.interfaces.http.context import LetterId, RecordId
from workers.judgement.words import digest, is_placeholder
from workers.lessons.bank.editing import LessonEdit, prepare_edit
from workers.lessons.bank.operator_actions import decide, move
from workers.lessons.conversation.stated import prepare_remembering, stated_envelope
from workers.lessons.responses import LessonAction
from workers.reflect.proposals import micro_approvals
from workers.reflect.responses import Action
from workers.spark.goal_decisions import GoalAction, decide_on_goal
from workers.store.transactions import Change

router = APIRouter(prefix="/ui", route_class=PageRoute, include_in_schema=False)

Field = Annotated[str, Form()]
Occasion = Annotated[Text | None, Form()]
Place = Annotated[ProjectName, Form()]


@dataclass(frozen=True)
class Submission:
    """A form as it was sent."""

    visit: Visit
    key: str
    """It is the same for each time that one form of one page is sent with the same values."""
    seen: str
    back: str
    typed: str
    """A lesson's words, which a refusal must not lose."""

    def decide(self, subject: Subject, name: str | int, act: Callable[[Change], str | None]) -> Response:
        """Carry out a decision on a record that is still as the page showed it, and go back to say how that went."""
        return self.carry_out(act, seen=Seen(subject, str(name), self.seen))

    def carry_out(self, act: Callable[[Change], str | None], *, seen: Seen | None = None) -> Response:
        """Make a change once, however often the form is sent, and go back to say how that went."""
        backend = self.visit.backend
        try:
            said = decide_once(backend.store, self.visit.namespace, act, key=self.key, seen=seen)
        except (Refused, NotFound) as refusal:
            why = f"Nothing was changed. {refusal}"
            if self.typed:
                return render("refusal", status_code=409, detail=why, typed=self.typed, home=local_path(self.back))
            return self.visit.go_back(self.back, Flash("bad", why))
        wake_dispatch(backend.redis)
        return self.visit.go_back(self.back, Flash("good", " ".join(said) or "It was so already."))


async def _submission(visit: CheckedVisit, request: Request, seen: Field = "", back: Field = "/") -> Submission:
    form = await request.form()  # It holds the id of the page, which is new at each load.
    key = digest(visit.namespace, request.url.path, repr(form.multi_items()))
    return Submission(visit, key, seen, back, typed=str(form.get("text", "")))


Sent = Annotated[Submission, Depends(_submission)]


def _as_lesson_text(text: str) -> str:
    """Return a text area's words, whose line breaks a browser sends as CRLF, or refuse filler."""
    if not text.strip() or is_placeholder(text):
        raise Refused("Those words state no lesson. Go back, and write what an agent should do or know.")
    return text.replace("\r\n", "\n")


@router.post("/lessons", dependencies=[allow(OPERATOR)])
def add_lesson(
    sent: Sent, text: Field = "", when: Occasion = None, project: Place = None, pin: Annotated[bool, Form()] = False
) -> Response:
    stated = LessonStated(
        namespace=sent.visit.namespace,
        id=sent.key,
        text=_as_lesson_text(text),
        when_to_use=when,
        project=project,
        pin=pin,
        stated_by="user",
    )
    bank = prepare_remembering(sent.visit.backend, stated_envelope(stated))

    def add(change: Change) -> str | None:
        lesson = bank(change)
        is_new = len(lesson.source_goals) <= 1
        return None if is_new else f"{lesson.id} says that already, and is {lesson.status}."

    return sent.carry_out(add)


@router.post("/lessons/{name}/move", dependencies=[allow(OPERATOR)])
def move_lesson(sent: Sent, name: Name, project: Place = None) -> Response:
    """Move a lesson to a project, or with none have it hold everywhere."""
    return sent.decide("lessons", name, lambda change: move(change, name, project))


@router.post("/lessons/{name}/edit", dependencies=[allow(OPERATOR)])
def edit(sent: Sent, name: Name, text: Field = "", when: Occasion = None) -> Response:
    words = _as_lesson_text(text)
    new = LessonEdit(text=words, when_to_use=when or words)  # A lesson with no occasion has its text in that place.
    return sent.decide("words", name, prepare_edit(sent.visit.backend, sent.visit.namespace, name, new))


@router.post("/lessons/{name}/{action}", dependencies=[allow(OPERATOR)])
def decide_on_lesson(sent: Sent, name: Name, action: LessonAction) -> Response:
    return sent.decide("lessons", name, lambda change: decide(change, name, action))


@router.post("/proposals/{name}/{action}", dependencies=[allow(OPERATOR)])
def decide_on_proposal(sent: Sent, name: Name, action: Action) -> Response:
    def act(change: Change) -> None:
        micro_approvals.act(change, name, action)

    return sent.decide("proposals", name, act)


@router.post("/goals/{name}/{action}", dependencies=[allow(OPERATOR)])
def decide_on_filed_goal(sent: Sent, name: Name, action: GoalAction) -> Response:
    return sent.decide("goals", name, lambda change: decide_on_goal(change, sent.visit.backend.settings, name, action))


@router.post("/links/{link_id}/{action}", dependencies=[allow(OPERATOR)])
def decide_on_link(sent: Sent, link_id: RecordId, action: LinkAction) -> Response:
    def act(change: Change) -> str:
        revising.decide_on_link(change, link_id, action)
        revising.revise(change, trigger="link")
        return f"The link is {links.STATUS_AFTER[action]}."

    return sent.decide("links", link_id, act)


@router.post("/dead/{letter_id}/{action}", dependencies=[allow(OPERATOR)])
def decide_on_letter(sent: Sent, letter_id: LetterId, action: Literal["retry", "discard"]) -> Response:
    def act(change: Change) -> str:
        if action == "discard":
            dead_letters.discard_letter(change.connection, change.namespace, letter_id)
            return f"Dead letter {letter_id} is deleted."
        if not dead_letters.retry_letter(change.connection, change.namespace, letter_id).retried:
            raise Refused(f"Dead letter {letter_id} is still not valid. Publish a corrected message, and delete this.")
        return f"Dead letter {letter_id} is queued again. If it fails again, it returns to this list."

    return sent.decide("dead", letter_id, act)
