"""A file as a source of lessons: its goal id, the messages that its rules become, and what it held last time."""

import uuid
from dataclasses import dataclass, replace
from typing import NamedTuple

from sqlalchemy import Connection, select

from hotwash.envelope import Envelope, seal
from hotwash.fields import MAX_NAME_LENGTH
from hotwash.findings import LessonFinding
from hotwash.messages import GoalCompleted
from hotwash.redaction import redact
from workers.delivery.inbox import Stored
from workers.delivery.tables import messages
from workers.judgement.embeddings import Embedder
from workers.judgement.judge import Judge
from workers.judgement.words import digest
from workers.lessons.bank import deposits
from workers.lessons.bank.origins import SOURCE_PREFIX, FileOrigin, origin_in
from workers.lessons.extract.drafts import from_finding
from workers.lessons.files.items import Item
from workers.lessons.files.requests import GivenFile, ImportRequest
from workers.lessons.rows import loaded_tag
from workers.lessons.tables import evidence
from workers.store import clock

OLD_ID_TAG = "was:"
_SCOPE_LENGTH = 8
MAX_PATH_LENGTH = MAX_NAME_LENGTH - len(SOURCE_PREFIX) - _SCOPE_LENGTH - 1


class Held(NamedTuple):
    """A rule as its file had it at the last import."""

    item: Item
    loaded_by: list[str]
    message_id: int
    lesson_id: int


class Ready(NamedTuple):
    """A rule with its message, and with everything slow worked out."""

    item: Item
    envelope: Envelope
    lesson: deposits.PreparedLesson


@dataclass(frozen=True)
class SourceFile:
    """One file, as it is imported into one place."""

    namespace: str
    request: ImportRequest
    path: str
    loaded_by: list[str]

    @classmethod
    def of(cls, namespace: str, request: ImportRequest, file: GivenFile) -> "SourceFile":
        """Return the source for a file of a request."""
        where = request.project or request.repository
        return cls(namespace, request, redact(file.path), sorted({loaded_tag(it, where) for it in file.loaded_by}))

    @property
    def goal_id(self) -> str:
        """The goal id of its messages, by which `forget` reaches them."""
        return f"{SOURCE_PREFIX}{self.path}{_scope(self.request)}"

    def held(self, connection: Connection) -> list[Held]:
        """Return the rules that it had at its last import."""
        standing = select(messages.c.id, messages.c.body, evidence.c.lesson_id).join_from(messages, evidence)
        its_own = (messages.c.namespace == self.namespace, messages.c.subject == self.goal_id, evidence.c.supports)
        return [
            Held(Item.model_validate(origin.item), origin.loaded_by, row.id, row.lesson_id)
            for row in connection.execute(standing.where(*its_own).order_by(messages.c.id))
            if (origin := origin_in(row.body))
        ]

    def is_as_before(self, held: Held, item: Item) -> bool:
        """Whether nothing about a rule has changed but its line."""
        return held.loaded_by == self.loaded_by and held.item.model_dump() == item.model_dump()

    def prepare(self, item: Item, embedder: Embedder | None) -> Ready:
        """Make a rule's message and its draft. With no embedder, a job embeds it later."""
        project = item.project or self.request.place
        shared = {"namespace": self.namespace, "agent": self.request.agent, "goal_id": self.goal_id, "project": project}
        origin = FileOrigin(
            file=self.path, loaded_by=self.loaded_by, item=item.model_dump(mode="json", exclude_defaults=True)
        )
        stated = {"text": item.text, "stated_by": "user" if item.by_a_person else "agent", "at": item.created}
        envelope = seal(
            {"type": "lesson.stated", "id": uuid.uuid4().hex, **shared, **stated, "imported": origin.model_dump()}
        )
        status = "failed" if item.type == "failure" else "completed"
        goal = GoalCompleted.model_validate({**shared, "title": item.when_to_use or item.text, "status": status})
        described = item.model_dump(include={"text", "kind", "title", "category", "applies_to", "poignancy"})
        draft = from_finding(LessonFinding(**described), goal, Judge.USER if item.by_a_person else Judge.AGENT)
        tags = (*item.tags, *([f"{OLD_ID_TAG}{item.old_id}"] if item.old_id else []))
        # As a risk, unlike distrust, it still counts as standing in its file, and saying it twice does not free it.
        draft = replace(draft, tags=tags, distrust=None, risk=draft.distrust, basis=f"in {self.path}")
        at = min(item.created or clock.now(), clock.now())
        unsaved = Stored(0, envelope.key, envelope.content_hash, at, envelope.type, goal)
        return Ready(item, replace(envelope, warnings=()), deposits.prepare(unsaved, draft, embedder))


def _scope(request: ImportRequest) -> str:
    """Return the end of a goal id, which tells one path in two repositories or projects apart."""
    return f"@{digest(request.place or '', request.repository or '')[:_SCOPE_LENGTH]}"


def not_sent(connection: Connection, namespace: str, request: ImportRequest) -> list[str]:
    """Return the files that were imported from the request's folder, but are not in the request."""
    if request.folder is None:
        return []
    folder, scope = redact(request.folder).rstrip("/"), _scope(request)
    start = f"{folder}/" if request.folder else ""
    there = {redact(it.path) for it in request.files}
    standing = select(messages.c.subject).join_from(messages, evidence).distinct()
    standing = standing.where(
        messages.c.namespace == namespace, messages.c.subject.endswith(scope), evidence.c.supports
    )
    paths = (it.removeprefix(SOURCE_PREFIX).removesuffix(scope) for it in connection.scalars(standing))
    return [it for it in sorted(paths) if it.startswith(start) and it not in there]
