"""Start an aspiration that an agent or an operator states outright."""

from collections.abc import Sequence
from dataclasses import replace

from hotwash.goals import GoalToAdd
from workers.goals import aspirations
from workers.goals.adding import add_goals
from workers.goals.filing import Origin, file_goal
from workers.judgement.meaning import Meaning
from workers.judgement.words import normalise
from workers.store.transactions import Change


def add_aspiration(
    change: Change,
    title: Meaning,
    steps: Sequence[GoalToAdd],
    *,
    motivation: str,
    category: str,
    agent: str,
    project: str | None,
) -> str:
    """Start an aspiration with these steps, or with none a goal to plan it, and return its name.

    An active one of the project with the same title is used again, so that adding it twice is harmless.
    """
    titled = {normalise(it.gist): it.name for it in aspirations.active_in(change, project) if it.project == project}
    if (name := titled.get(normalise(title.text))) is None:
        name = change.next_name(aspirations.PREFIX)
        origin = Origin(name, agent, category, project=project)
        aspirations.create(change, name, title, motivation=motivation, origin=origin)
        if not steps:
            plan = replace(aspirations.plan_for(name, title=title.text, motivation=motivation), is_step=True)
            file_goal(change, plan, origin, judged_by="agent", per_day=0)
    if steps:
        add_goals(change, steps, agent=agent, aspiration_id=name, project=project)
    return name
