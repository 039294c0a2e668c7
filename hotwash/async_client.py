"""The client, for asyncio."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any, Self

from hotwash.briefing import DEFAULT_LIMIT, ActionCheck, Briefing, Remedy
from hotwash.claims import ResearchClaims, SavedClaim
from hotwash.client import Client
from hotwash.goal_run import GoalRun
from hotwash.goals import FiledGoal
from hotwash.hypotheses import Calibration
from hotwash.link import DEFAULT_TIMEOUT_SECONDS
from hotwash.messages import Message, Routine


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

    async def claim_goal(self, goal_id: str | None = None) -> FiledGoal | None:
        """Take a filed goal, by default the most pressing. None when there is nothing to take."""
        return await asyncio.to_thread(self._client.claim_goal, goal_id)

    async def release_goal(self, goal_id: str) -> None:
        """Give a claimed goal back."""
        await asyncio.to_thread(self._client.release_goal, goal_id)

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
