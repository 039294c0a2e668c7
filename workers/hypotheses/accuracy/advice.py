"""Pass the full cycle's recommendations on to an agent."""

from sqlalchemy import Connection

from workers.agents.journal import STRATEGY_RECOMMENDED, JournalLine, latest_texts, write_journal
from workers.delivery.notices import notify
from workers.hypotheses.accuracy.responses import Recommendation
from workers.judgement.words import digest
from workers.store.sql import read_counter, set_counter
from workers.store.transactions import Change

# With an agent's name, the counter that holds a digest of what it was last told, or 0 once that no longer holds.
LAST_ADVICE = "strategy:"


def tell_if_new(change: Change, agent: str, recommendations: list[Recommendation]) -> None:
    """Journal and send an agent's recommendations, unless they are the same advice as last time.

    The figures in the same advice move every night, and that is no news.
    """
    gist = int(digest(*sorted(f"{it.kind} {it.subject}" for it in recommendations))[:15], 16) if recommendations else 0
    if read_counter(change.connection, change.namespace, LAST_ADVICE + agent) == gist:
        return
    set_counter(change.connection, change.namespace, LAST_ADVICE + agent, gist)
    if recommendations:
        text = "\n".join(it.text for it in recommendations)
        write_journal(change, [JournalLine(agent, None, change.now, STRATEGY_RECOMMENDED, text, is_evolution=True)])
        notify(change, "agent.recommendations", agent=agent, subject_id=agent, text=text)


def current_advice(connection: Connection, namespace: str, agent: str) -> list[str]:
    """Return the recommendations that an agent was last told, unless a later cycle has none for it."""
    if not read_counter(connection, namespace, LAST_ADVICE + agent):
        return []
    return "".join(latest_texts(connection, namespace, agent, STRATEGY_RECOMMENDED, limit=1)).splitlines()
