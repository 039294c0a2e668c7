"""A LangGraph agent with the briefing in its state. It needs `pip install langgraph` and a service. Run it twice."""

from typing import TypedDict

from langgraph.graph import END, START, StateGraph

from hotwash import Client

hotwash = Client(agent="data-bot")


class State(TypedDict, total=False):
    task: str
    briefing: str
    result: str
    succeeded: bool


def act(state: State) -> State:
    """Call your model here, with state["briefing"] in its prompt."""
    if "batch" in state["briefing"]:
        return {"result": "Backfilled the table in batches.", "succeeded": True}
    return {"result": "The backfill locked the table because it did not run in batches.", "succeeded": False}


graph = StateGraph(State).add_node(act).add_edge(START, "act").add_edge("act", END).compile()

task = "Backfill the orders table"
with hotwash.goal(task) as goal:
    state = graph.invoke({"task": task, "briefing": goal.briefing.markdown})
    goal.summary = state["result"]
    if not state["succeeded"]:
        goal.fail()
print(state["result"])
