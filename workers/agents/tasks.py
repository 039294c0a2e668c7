"""Apply what an agent says about itself."""

from hotwash.messages import AgentDescribed, AlignmentChecked
from workers.agents import profiles
from workers.deeds import Deed
from workers.delivery.kinds import UPDATE_AGENT
from workers.delivery.runner import Batch, Effects, handles
from workers.delivery.trail import Decision, record_decisions
from workers.store.transactions import Change
from workers.wording import counted


@handles(UPDATE_AGENT)
def update_agent(batch: Batch) -> Effects:
    """Apply a batch of alignment checks and of agents' descriptions of themselves."""
    stored = batch.messages()

    def effects(change: Change) -> None:
        decisions = []
        for it in stored:
            if isinstance(message := it.message, AlignmentChecked):
                profiles.record_alignment(change, message.agent, aligned=message.aligned, message_id=it.id, at=it.at)
                streak = profiles.misaligned_streak(change.connection, change.namespace, message.agent)
                decisions.append(
                    Decision(it.id, "agent", "recorded", f"It has failed {counted(streak, 'check')} in a row.")
                )
            elif isinstance(message, AgentDescribed) and not profiles.describe(
                change, message, message_id=it.id, at=it.at
            ):
                decisions.append(Decision(it.id, "agent", "outdated", "A later description had already been applied."))
        change.count(Deed.AGENT_UPDATE_APPLIED, len(stored))
        record_decisions(change.connection, decisions)

    return effects
