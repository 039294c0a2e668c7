"""An agent that is told what went wrong the last time. Run `hotwash start`, then this twice."""

from hotwash import Client

hotwash = Client(agent="ops-bot")


def work(task: str, briefing: str) -> str:
    """Your agent goes here, with the briefing in its prompt."""
    if "nginx" not in briefing:
        raise RuntimeError("browsers still saw the old certificate because nginx was never reloaded")
    return "Renewed it, and reloaded nginx."


for task in ["Renew the TLS certificate"]:
    try:
        with hotwash.goal(task, category="ops/tls") as goal:
            goal.summary = work(task, goal.briefing.markdown)
        print(f"Done: {goal.summary}")
    except RuntimeError as error:
        print(f"Failed: {error}")
