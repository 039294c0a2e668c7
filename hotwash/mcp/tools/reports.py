"""The tool that reports a task."""

import uuid
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import WithJsonSchema

from hotwash.envelope import seal
from hotwash.errors import NotFound
from hotwash.experience import GivenConversation, GivenSteps
from hotwash.fields import Dollars, LongText
from hotwash.findings import Findings
from hotwash.goal_run import with_lessons
from hotwash.goals import FILED_PREFIX, FiledGoal
from hotwash.mcp.arguments import MAY_BE_JSON_TEXT, about
from hotwash.mcp.calls import Json, call, project_or_default, publish
from hotwash.mcp.findings_guide import GUIDE
from hotwash.mcp.offering import tool
from hotwash.mcp.tools.common import BriefingId, Category, FromOutside, GivenFindings, Project, origin_of
from hotwash.messages import GoalCompleted, GoalStatus, OutcomeClass, Verdict

# Announced as a text, which is all that most lessons need. The message also reads one that has fields.
_Lesson = Annotated[Any, WithJsonSchema({"type": "string"})]


@tool()
async def report_goal(
    title: Annotated[str, about("What the task was, in a line.")],
    status: Annotated[GoalStatus, about("How it ended; uncertain if nothing shows it.")] = "completed",
    summary: Annotated[LongText | None, about("What happened and why. For a failure, name the root cause.")] = None,
    lessons: Annotated[
        list[_Lesson] | None, about("What to do or avoid next time. Each must make sense alone.")
    ] = None,
    findings: Annotated[GivenFindings, about(GUIDE)] = None,
    category: Category = None,
    briefing_id: BriefingId = None,
    applied: Annotated[list[str] | None, about("The ids of the recalled lessons that you used.")] = None,
    goal_id: Annotated[
        str | None, about("A claimed goal's id, which closes it, or your own. By default, a new one.")
    ] = None,
    verdict: Annotated[
        Verdict | None, about("For a goal with needs_verdict, or with hypothesis_id: did it come true?")
    ] = None,
    hypothesis_id: Annotated[str | None, about("The prediction that this task checked.")] = None,
    aspiration_id: Annotated[str | None, about("The aspiration that it served. A claimed goal has its own.")] = None,
    outcome_class: Annotated[
        OutcomeClass, about("How much thought it deserves: routine for a chore that went as always.")
    ] = "deep",
    changed_files: Annotated[list[str] | None, about("The paths that you changed.")] = None,
    skill: Annotated[str | None, about("The skill that did the work.")] = None,
    cost_usd: Annotated[Dollars | None, about("What it cost.")] = None,
    from_outside: FromOutside = False,
    project: Project = None,
    session_id: Annotated[str | None, about("As given to `recall`.")] = None,
    conversation: Annotated[
        GivenConversation, MAY_BE_JSON_TEXT, about("What the user and you said, in order and word for word.")
    ] = None,
    steps: Annotated[
        GivenSteps, MAY_BE_JSON_TEXT, about("The tool calls that mattered, in order, those that failed too.")
    ] = None,
) -> Json:
    """Report a task that has ended, well or badly, so that later work learns from it. Call it once for each task.
    Read the answer's warnings: they name what had no effect."""
    fields = {
        "goal_id": goal_id or f"goal-{uuid.uuid4().hex[:12]}",
        "title": title,
        "status": status,
        "summary": summary,
        "findings": with_lessons(findings, lessons) if lessons else findings,
        "category": category,
        "briefing_id": briefing_id,
        "applied": applied,
        "verdict": verdict,
        "hypothesis_id": hypothesis_id,
        "aspiration_id": aspiration_id,
        "outcome_class": outcome_class,
        "changed_files": changed_files,
        "skill": skill,
        "cost_usd": cost_usd,
        "origin": origin_of(from_outside),
        "project": project_or_default(project),
        "session_id": session_id,
        "conversation": conversation,
        "steps": steps,
    }
    report = GoalCompleted.model_validate_json(seal(fields).body)
    # All is looked up first, as a call that failed after publishing would be repeated, and count twice.
    warnings = [
        *_about_the_goal(report, await _filed_goal(report.goal_id)),
        *_unusable_findings(report),
        *await _unknown_answers(report.findings),
    ]
    warnings += await publish("goal.completed", id=uuid.uuid4().hex, **fields)
    return {"goal_id": report.goal_id, "warnings": warnings}


async def _filed_goal(goal_id: str) -> FiledGoal | None:
    if not goal_id.startswith(f"{FILED_PREFIX}-"):
        return None
    try:
        return FiledGoal.model_validate(await call("GET", "goal", id=goal_id))
    except NotFound:
        return None


def _about_the_goal(report: GoalCompleted, filed: FiledGoal | None) -> Iterator[str]:
    """Yield a warning where a report will not close its goal, or has a verdict on nothing."""
    name, needs_verdict = report.goal_id, filed is not None and filed.needs_verdict
    if filed is None and name.startswith(f"{FILED_PREFIX}-"):
        yield f"you have no goal {name} in the queue, so none is closed; `list_goals` has their ids"
    elif filed and filed.status in ("completed", "dropped"):
        yield f"{name} was {filed.status} already"
    elif needs_verdict and report.verdict not in ("YES", "NO"):
        yield f"{name} stays open, as it needs a verdict of YES or NO; report it again with one once you know"
    elif filed and report.status == "uncertain":
        yield f"{name} stays open, as its outcome is uncertain; report it again, or give it back with `release_goal`"
    if report.verdict and not needs_verdict and not report.hypothesis_id:
        yield "verdict has no effect without hypothesis_id, or the goal_id of a goal that needs one"


def _unusable_findings(report: GoalCompleted) -> Iterator[str]:
    """Yield a warning for each kind of finding that the rest of the report leaves with no effect."""
    found = report.findings
    if report.origin == "external-content" and any(vars(found).values()):
        yield "lessons, work and predictions from outside wait for an operator, and other findings have no effect"
    if found.stepping_stones and report.status != "failed":
        yield "findings.stepping_stones has no effect, as the status is not failed"
    for name in ("checks", "coverage"):
        if getattr(found, name) and not report.changed_files:
            yield f"findings.{name} has no effect without changed_files"


async def _unknown_answers(findings: Findings) -> list[str]:
    known = {question["name"] for question in await call("GET", "sparks")} if findings.answers else set()
    return [
        f"findings.answers.{name} has no effect, as no question has that name; `standing` lists them"
        for name in findings.answers
        if name not in known
    ]
