"""The client, for asyncio."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager
from typing import Any, Self

from hotwash.briefing import DEFAULT_LIMIT, ActionCheck, Briefing, Remedy
from hotwash.claims import ResearchClaims, SavedClaim
from hotwash.client import Client
from hotwash.goal_input import GivenGoal
from hotwash.goal_run import GoalRun
from hotwash.goals import DEFAULT_CLAIM_MINUTES, AspirationDetail, AspirationReport, FiledGoal
from hotwash.hypotheses import Calibration, Hypothesis
from hotwash.link import DEFAULT_TIMEOUT_SECONDS
from hotwash.messages import Message, Routine
from hotwash.standing import AgentNotice, Standing


class AsyncClient:
    """`Client` for asyncio. Each call runs on a thread, so the event loop is never held up."""

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        redis_url: str | None = None,
        namespace: str | None = None,
        agent: str | None = None,
        project: str | None = None,
        timeout: float = DEFAULT_TIMEOUT_SECONDS,
    ) -> None:
        self._client = Client(
            url, token, redis_url=redis_url, namespace=namespace, agent=agent, project=project, timeout=timeout
        )

    async def publish(self, message: Message | Mapping[str, Any]) -> None:
        """Publish a message, and return once it is accepted."""
        await asyncio.to_thread(self._client.publish, message)

    async def recall(
        self,
        query: str,
        *,
        limit: int = DEFAULT_LIMIT,
        category: str | None = None,
        project: str | None = None,
        session_id: str | None = None,
    ) -> Briefing:
        """Return the lessons that apply to the task that `query` describes."""
        return await asyncio.to_thread(
            self._client.recall, query, limit=limit, category=category, project=project, session_id=session_id
        )

    @asynccontextmanager
    async def goal(self, title: str, *, goal_id: str | None = None, **fields: Any) -> AsyncIterator[GoalRun]:
        """Recall on entry, and publish the outcome on exit, as `Client.goal` does."""
        run = await asyncio.to_thread(self._client._begin, title, goal_id, fields)
        try:
            yield run
        except BaseException as error:
            await asyncio.to_thread(self._client._end, run, error)
            raise
        await asyncio.to_thread(self._client._end, run, None)

    async def remember(
        self,
        text: str,
        *,
        when: str | None = None,
        project: str | None = None,
        everywhere: bool = False,
        pin: bool = False,
    ) -> str:
        """State a lesson, and return its id once it can be recalled."""
        return await asyncio.to_thread(
            self._client.remember, text, when=when, project=project, everywhere=everywhere, pin=pin
        )

    async def check(
        self, action: str, *, tool: str | None = None, project: str | None = None, session_id: str | None = None
    ) -> ActionCheck:
        """Return the guardrails that `action` runs into."""
        return await asyncio.to_thread(self._client.check, action, tool=tool, project=project, session_id=session_id)

    async def remedy(
        self,
        input: object,
        output: object,
        *,
        tool: str = "bash",
        project: str | None = None,
        session_id: str | None = None,
    ) -> Remedy:
        """Return what fixed the same error before. `input` is the failed command, or the tool's arguments."""
        return await asyncio.to_thread(
            self._client.remedy, input, output, tool=tool, project=project, session_id=session_id
        )

    async def wrong(self, lesson_id: str, reason: str | None = None, *, by_user: bool = False) -> str:
        """Call a lesson wrong, and return its status after that. Only the user's word retires it."""
        return await asyncio.to_thread(self._client.wrong, lesson_id, reason, by_user=by_user)

    async def calibrate(self, confidence: float) -> Calibration:
        """Return what this confidence has been worth from this agent."""
        return await asyncio.to_thread(self._client.calibrate, confidence)

    async def standing(self, *, project: str | None = None, notices_after: int = 0) -> Standing:
        """Return what this agent should know before it chooses a goal, and the questions that a report can answer."""
        return await asyncio.to_thread(self._client.standing, project=project, notices_after=notices_after)

    async def notices(self, *, after: int = 0) -> list[AgentNotice]:
        """Return this agent's latest notices, or the next ones `after` a notice's id."""
        return await asyncio.to_thread(self._client.notices, after=after)

    async def open_predictions(self) -> list[Hypothesis]:
        """Return all of this agent's predictions that have no outcome yet, the earliest deadline first."""
        return await asyncio.to_thread(self._client.open_predictions)

    async def list_goals(
        self, *, ready: bool = False, closed: bool = False, aspiration_id: str | None = None, project: str | None = None
    ) -> list[FiledGoal]:
        """Return the goals in the queue that this agent may see, the most pressing first."""
        return await asyncio.to_thread(
            self._client.list_goals, ready=ready, closed=closed, aspiration_id=aspiration_id, project=project
        )

    async def add_goal(
        self, title: str, *, aspiration_id: str | None = None, project: str | None = None, **fields: Any
    ) -> FiledGoal:
        """Add a goal to the queue, with any `fields` such as `description`, `priority` or `blocked_by`."""
        return await asyncio.to_thread(
            self._client.add_goal, title, aspiration_id=aspiration_id, project=project, **fields
        )

    async def add_goals(
        self, goals: Iterable[GivenGoal], *, aspiration_id: str | None = None, project: str | None = None
    ) -> list[FiledGoal]:
        """Add goals, all or none, and return them in order."""
        return await asyncio.to_thread(self._client.add_goals, goals, aspiration_id=aspiration_id, project=project)

    async def claim_goal(
        self, goal_id: str | None = None, *, wait: float = 0, minutes: float = DEFAULT_CLAIM_MINUTES
    ) -> FiledGoal | None:
        """Take a goal, by default the most pressing. None when there is nothing to take.

        A call that is cancelled may still take one, which is then free again after `minutes`.
        """
        return await asyncio.to_thread(self._client.claim_goal, goal_id, wait=wait, minutes=minutes)

    async def release_goal(self, goal_id: str, *, handoff_to: str | None = None) -> None:
        """Give a claimed goal back, or hand it to another agent."""
        await asyncio.to_thread(self._client.release_goal, goal_id, handoff_to=handoff_to)

    async def list_aspirations(self, *, closed: bool = False, project: str | None = None) -> list[AspirationReport]:
        """Return the active aspirations with their progress, and with `closed` the completed and dropped ones too."""
        return await asyncio.to_thread(self._client.list_aspirations, closed=closed, project=project)

    async def get_aspiration(self, aspiration_id: str) -> AspirationDetail:
        """Return an aspiration with its goals."""
        return await asyncio.to_thread(self._client.get_aspiration, aspiration_id)

    async def add_aspiration(
        self,
        title: str,
        *,
        motivation: str | None = None,
        goals: Iterable[GivenGoal] = (),
        category: str | None = None,
        project: str | None = None,
    ) -> AspirationDetail:
        """Start an aspiration with these `goals` as its steps, or else with one goal to plan it."""
        return await asyncio.to_thread(
            self._client.add_aspiration, title, motivation=motivation, goals=goals, category=category, project=project
        )

    async def drop_aspiration(self, aspiration_id: str) -> AspirationDetail:
        """Give up an aspiration with its unfinished goals."""
        return await asyncio.to_thread(self._client.drop_aspiration, aspiration_id)

    async def routines(self) -> list[Routine]:
        """Return this agent's routines, with the changes that an operator has approved."""
        return await asyncio.to_thread(self._client.routines)

    async def get_claims(
        self, subject: str, *, confidence: str | None = None, topic: str | None = None, include_expired: bool = False
    ) -> ResearchClaims:
        """Return what is known about a subject, such as a company."""
        return await asyncio.to_thread(
            self._client.get_claims, subject, confidence=confidence, topic=topic, include_expired=include_expired
        )

    async def save_claim(
        self,
        subject: str,
        claim_id: str,
        *,
        claim: str | None = None,
        confidence: str | None = None,
        evidence: str | None = None,
        topic: str | None = None,
    ) -> SavedClaim:
        """Create a research claim, or add evidence to one."""
        fields = {"claim": claim, "confidence": confidence, "evidence": evidence, "topic": topic}
        return await asyncio.to_thread(self._client.save_claim, subject, claim_id, **fields)

    async def extend_claim(self, subject: str, claim_id: str, *, days: int | None = None) -> SavedClaim:
        """Renew a research claim with no new evidence."""
        return await asyncio.to_thread(self._client.extend_claim, subject, claim_id, days=days)

    async def close(self) -> None:
        """Close the connections. A later call opens them again."""
        await asyncio.to_thread(self._client.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
