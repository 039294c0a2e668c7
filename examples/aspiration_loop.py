"""An agent that plans an aspiration, and works until it is complete. Run `hotwash start`, then this."""

import time

from hotwash import Client, FiledGoal, GoalRun

hotwash = Client(agent="site-bot", project="site")


def work(task: FiledGoal, run: GoalRun) -> None:
    """Your agent goes here, with `task.description` and `run.briefing.markdown` in its prompt."""
    if task.title.startswith("Plan:"):
        steps = [
            {"text": "Copy the pages to the new host"},
            {"text": "Issue a certificate for the new host"},
            {"text": "Switch the DNS record", "blocked_by": ["Copy the pages to the new host"]},
        ]
        run.fields["findings"] = {"discoveries": steps}
    elif "certificate" in task.title and task.attempts == 0:
        run.fail("The certificate authority was down.")  # After an outage, a goal returns to the queue.
    else:
        run.summary = "It went as planned."


aspiration = hotwash.add_aspiration("Move the site to the new host", motivation="The old host closes in March.")

while aspiration.status == "active":
    if task := hotwash.claim_goal(wait=5):
        with hotwash.goal(task.title, goal_id=task.id, category=task.category) as run:  # It recalls, and reports.
            work(task, run)
        print(f"{task.id} {task.title}: {run.summary or 'Planned.'}")
    elif aspiration.goals_stuck or not aspiration.goals_open:
        break  # A step failed for good, or the plan had no steps, so it needs an operator.
    else:
        time.sleep(0.5)  # What is left is another agent's, or is not due yet.
    aspiration = hotwash.get_aspiration(aspiration.id)

print(f"{aspiration.title} is {aspiration.status}, with {aspiration.goals_done} goals done.")
