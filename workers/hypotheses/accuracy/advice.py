"""Pass the full cycle's recommendations on to an agent."""

from workers.agents.journal import JournalLine, write_journal
from workers.delivery.notices import notify
from workers.hypotheses.accuracy.responses import Recommendation
from workers.judgement.words import digest
from workers.store.sql import read_counter, set_counter
from workers.store.transactions import Change

# With an agent's name, the counter that holds a digest of what it was last told.
LAST_ADVICE = "strategy:"


def tell_if_new(change: Change, agent: str, recommendations: list[Recommendation]) -> None:
    """Journal and send an agent's recommendations, unless they are the same advice as last time.

    The figures in the same advice move every night, and that is no news.
    """
    gist = int(digest(*sorted(f"{it.kind} {it.subject}" for it in recommendations))[:15], 16)
    if recommendations and read_counter(change.connection, change.namespace, LAST_ADVICE + agent) != gist:
        set_counter(change.connection, change.namespace, LAST_ADVICE + agent, gist)
        text = "\n".join(it.text for it in recommendations)
        write_journal(change, [JournalLine(agent, None, change.now, "strategy_recommended", text, is_evolution=True)])
        notify(change, "agent.recommendations", agent=agent, subject_id=agent, text=text)
