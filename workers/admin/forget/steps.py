"""The steps of forgetting, in short transactions behind a fence.

Each step can be done twice. The messages go last, so that whoever takes over can read again what they said.
"""

from dataclasses import asdict, replace

from sqlalchemy import func, select

from workers.admin.fence import Fence
from workers.admin.forget import ledger, mentions, records, shared_records
from workers.admin.forget.removal import Removal
from workers.admin.forget.scope import Scope
from workers.admin.ownership import keys_of
from workers.admin.responses import Forgotten
from workers.beliefs.revising import revise
from workers.delivery.jobs import NewJob, enqueue
from workers.delivery.kinds import PURGE_NOTICES
from workers.delivery.tables import dead_letters, messages
from workers.store import pacing
from workers.store.fences import FORGET
from workers.store.schema import namespaces

# A task that had already read a notice may still send it. By then it has.
_PURGE_AGAIN_AFTER_SECONDS = 5
_WITHDRAWN, _SWEPT = "withdrawn", "swept"


def begin_forgetting(fence: Fence, scope: Scope, *, is_known: bool) -> Removal | None:
    """Commit the intent to forget, or return None where the store cannot hold anything in scope.

    From that commit on, recall finds none of it. What rests on a few messages goes in it, and for more the namespace is
    hidden.
    """
    removal = Removal(fence, scope)
    with fence.store.read() as connection:
        few = connection.scalars(select(messages.c.id).where(scope.its_messages).limit(pacing.FIRST_PAGE + 1)).all()
        exists = connection.scalar(select(namespaces.c.name).filter_by(name=scope.namespace))
    if not (is_known or few or (exists and not scope.goal_id) or records.refused_entries(removal)):
        return None
    is_small = not scope.is_everything and len(few) <= pacing.FIRST_PAGE
    with fence.putting_up(FORGET, hide=not is_small) as change, removal.within(change):
        removal.scope = scope = replace(scope, up_to=change.connection.scalar(select(func.max(messages.c.id))) or 0)
        fence.note(change, scope=asdict(scope))
        if is_small:
            _withdraw(removal, list(change.connection.scalars(select(messages.c.id).where(scope.its_messages))))
            removal.note_done(_WITHDRAWN)
    return removal


def finish_forgetting(fence: Fence, removal: Removal | None = None) -> Forgotten:
    """Do the steps that are left, and lift the fence. With no `removal`, go on from the notes of an earlier process."""
    removal = removal or Removal.from_notes(fence)
    scope = removal.scope
    ids = [message_id for (message_id,) in keys_of(fence.store, messages, scope.its_messages)]
    if scope.is_everything:
        records.remove_everything(removal)
    elif _SWEPT not in removal.done:
        _remove_some(removal, ids)
    removal.each_page(ids, lambda page: records.leave_only_keys(removal, page))
    with fence.lifting() as change:
        if not scope.is_everything:
            revise(change, trigger="forget")
        again = NewJob(scope.namespace, None, "forget")
        enqueue(change.connection, PURGE_NOTICES, [again], delay=_PURGE_AGAIN_AFTER_SECONDS)
    fence.store.drop_old_pages()
    removed = dict(sorted((+removal.counts).items()))
    return Forgotten(namespace=scope.namespace, goal_id=scope.goal_id, agent=scope.agent, removed=removed)


def _remove_some(removal: Removal, ids: list[int]) -> None:
    if _WITHDRAWN not in removal.done:
        # The latest go first. A record that is described by its first source is then described anew only once.
        removal.each_page(ids, lambda page: _withdraw(removal, page))
        with removal.transaction():
            removal.fence.show(removal.change)
            removal.note_done(_WITHDRAWN)
    removal.delete_in_pages(dead_letters, records.refused_entries(removal))
    if agent := removal.scope.whole_agent:
        removal.texts.add(agent)
        records.remove_the_agents_own(removal, agent)
    mentions.clear_mentions(removal, mentions.private_quotes(removal))
    with removal.transaction():
        removal.note_done(_SWEPT)


def _withdraw(removal: Removal, ids: list[int]) -> None:
    """Remove what rests on some of the messages."""
    shared_records.pass_on_shared_records(removal, ids, said=records.collect_texts(removal, ids))
    ledger.withdraw_conclusions(removal, ids)
    records.remove_what_rests_on_them(removal, ids)
    ledger.withdraw_observations(removal, ids)
