"""A lesson that a routine has taught very many times."""

from sqlalchemy import delete, insert, literal, select, true, update

from hotwash.envelope import seal
from workers.delivery.inbox import store_messages
from workers.delivery.tables import MessageState, jobs, messages
from workers.lessons.tables import evidence, lessons
from workers.store.sql import in_pages
from workers.store.transactions import Store

LESSON, TASK = "Never rotate the logs while a backup is running.", "Rotate the logs during the backup"


def add_support(store: Store, namespace: str, count: int) -> None:
    """Give a namespace's one lesson this many further goals, as a routine would, but without running their jobs."""
    pending = (messages.c.namespace == namespace) & (messages.c.state == MessageState.PENDING)
    for some in in_pages(range(count), size=2000):
        envelopes = [seal({"namespace": namespace, "goal_id": f"rotation-{it}", "title": TASK}) for it in some]
        with store.change(namespace) as change:
            connection = change.connection
            store_messages(connection, envelopes)
            lesson_id = connection.scalar(select(lessons.c.id).filter_by(namespace=namespace))
            new = select(literal(lesson_id), messages.c.id, literal("agent"), true()).where(pending)
            connection.execute(insert(evidence).from_select(["lesson_id", "message_id", "judged_by", "supports"], new))
            connection.execute(delete(jobs).filter_by(namespace=namespace))
            connection.execute(update(messages).where(pending).values(state=MessageState.DONE))
            stronger = {"support": lessons.c.support + len(some), "revision": change.revision}
            connection.execute(update(lessons).filter_by(id=lesson_id).values(stronger))
