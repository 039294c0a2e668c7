"""Choose the lessons that are fit to share: proven or approved, in no doubt, and with no prompt in them."""

from sqlalchemy import Connection, select, true

from hotwash.redaction import redact
from workers.judgement.judge import Judge
from workers.lessons.citations import flags_on
from workers.lessons.files.items import Item
from workers.lessons.files.privacy import Provenance, provenance_of
from workers.lessons.files.requests import Export, HeldBack
from workers.lessons.files.section import write_section
from workers.lessons.queries import holds_in
from workers.lessons.responses import LessonStatus
from workers.lessons.rows import Backing, LessonRow
from workers.lessons.tables import lessons
from workers.store.rows import all_of

GOALS_TO_PROVE, SHARE_HELPED = 3, 0.75


def is_proven(*, support: int, helped: int, outcomes: int) -> bool:
    """Whether three goals taught a lesson, or three that were told it completed, and at least three in four did."""
    return support >= GOALS_TO_PROVE or (helped >= GOALS_TO_PROVE and helped >= SHARE_HELPED * outcomes)


def export_lessons(connection: Connection, namespace: str, project: str | None) -> Export:
    """Return the section for a project's lessons and those that hold everywhere, or with no project for all."""
    wanted = select(lessons).filter_by(namespace=namespace, status=LessonStatus.ACTIVE)
    active = all_of(
        LessonRow, connection.execute(wanted.where(holds_in(project) if project else true()).order_by(lessons.c.id))
    )
    active_ids = {it.id for it in active}
    rivals = {one for it in active if it.yields_to in active_ids for one in (it.id, it.yields_to)}
    shared: dict[str, Item] = {}
    held_back = []
    for lesson in active:
        has_earned_it = is_proven(support=lesson.support, helped=lesson.helped, outcomes=lesson.outcomes)
        has_earned_it |= lesson.backing >= Backing.CHOSEN
        if not (has_earned_it or lesson.backing is Backing.STATED or lesson.origin_file):
            continue
        provenance = provenance_of(connection, lesson)
        if not (has_earned_it or provenance.was_stated):
            continue
        is_doubted = lesson.id in rivals or bool(flags_on(connection, [lesson.id])[lesson.id])
        if reason := _why_not(lesson, provenance, is_doubted=is_doubted):
            held_back.append(HeldBack(id=lesson.name, reason=reason))
        else:
            shared[lesson.name] = _item(lesson, provenance, names_its_project=project is None)
    # By their words, as ids and counts differ between teammates and from day to day.
    order = sorted(shared, key=lambda it: (shared[it].project or "", shared[it].text.casefold(), shared[it].text))
    markdown = write_section([shared[it] for it in order])
    unproven = len(active) - len(shared) - len(held_back)
    return Export(project=project, markdown=markdown, lessons=order, held_back=held_back, unproven=unproven)


def _why_not(lesson: LessonRow, provenance: Provenance, *, is_doubted: bool) -> str | None:
    """Return why a proven or approved lesson is not shared, with the cure, or None if it is."""
    reword = f"`hotwash lessons edit {lesson.name}` gives it words of your own"
    if lesson.applies_to == "specific":
        return "it is one agent's own"
    if is_doubted:
        return f"it is in doubt, or may conflict with another. `hotwash lessons approve {lesson.name}` settles that"
    if lesson.is_templated and not lesson.is_fix:
        is_reworded = lesson.edited_at and not provenance.quotes_a_prompt(lesson.text)
        return None if is_reworded else f"it quotes a task or what the user said. {reword}"
    if provenance.was_stated or lesson.is_fix or lesson.backing >= Backing.CHOSEN:
        return None
    if provenance.quotes_a_prompt(lesson.text):
        return f"it has words from a prompt. `hotwash lessons approve {lesson.name}` shares them, and {reword}"
    return None


def _item(lesson: LessonRow, provenance: Provenance, *, names_its_project: bool) -> Item:
    has_occasion = lesson.when_to_use != lesson.text and provenance.may_share(lesson.when_to_use)
    return Item(
        text=redact(lesson.text),
        when_to_use=redact(lesson.when_to_use) if has_occasion else None,
        kind=lesson.kind,
        category=lesson.category,
        pinned=lesson.pinned,
        project=lesson.project if names_its_project else None,
        by_a_person=lesson.judged_by == Judge.USER and not lesson.is_templated,
    )
