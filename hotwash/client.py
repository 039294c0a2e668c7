"""The client that agents use."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, Self, TypeVar

from hotwash.briefing import DEFAULT_LIMIT, ActionCheck, Briefing
from hotwash.claims import ResearchClaims, SavedClaim
from hotwash.config import read_identity
from hotwash.discovery import locate
from hotwash.envelope import Envelope, seal, seal_json
from hotwash.errors import HotwashError, InvalidMessage, ServiceUnavailable
from hotwash.goal_run import GoalRun, completion_of, strip
from hotwash.goals import FiledGoal
from hotwash.hypotheses import Calibration
from hotwash.link import DEFAULT_TIMEOUT_SECONDS, Link
from hotwash.messages import Message, Routine
from hotwash.outbox import Outbox
from hotwash.redaction import redact

T = TypeVar("T")
_log = logging.getLogger("hotwash")


class Client:
    """Publishes over Redis, or over HTTP when it is given a token. It is safe to share between threads.

    With no arguments it finds the service through `HOTWASH_*` settings, or the file that `hotwash up` writes.
    `namespace` and `agent` apply to each recall, and to each message that names none.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        redis_url: str | None = None,
        namespace: str | None = None,
        agent: str | None = None,
        timeout: float = DEFAULT_TIMEOUT_SECONDS,
    ) -> None:
        self._defaults = read_identity(namespace, agent)
        self._locate = partial(locate, url=url, token=token, redis_url=redis_url)
        self._timeout = timeout
        self._link = Link(self._locate(), timeout=timeout)

    def publish(self, message: Message | Mapping[str, Any]) -> None:
        """Returns once the message is accepted. Publishing it again is harmless.

        Raises `InvalidMessage` or `ServiceUnavailable`.
        """
        envelope = self._seal(message)
        self._call(lambda link: link.publish([envelope]))

    def _seal(self, message: Message | Mapping[str, Any]) -> Envelope:
        envelope = seal(message, defaults=self._defaults)
        for warning in envelope.warnings:
            _log.warning("%s: %s", envelope.subject, warning)
        return envelope

    def recall(self, query: str, *, limit: int = DEFAULT_LIMIT, category: str | None = None) -> Briefing:
        """The lessons that apply to the task that `query` describes."""
        return self._recall({"query": redact(query), "limit": limit, "category": category, **self._defaults})

    def _recall(self, request: dict[str, Any]) -> Briefing:
        return Briefing.model_validate(self._call(lambda link: link.api.post("/v1/recall", request)))

    @contextmanager
    def goal(self, title: str, *, goal_id: str | None = None, **fields: Any) -> Iterator[GoalRun]:
        """Recall on entry, and publish the outcome on exit. An exception makes it a failure, and is raised again.

        `fields` are those of `goal.completed`. With the service down, the briefing is empty, and the outcome waits
        on disk for the next goal to send it.
        """
        run = self._begin(title, goal_id, fields)
        try:
            yield run
        except BaseException as error:
            self._end(run, error)
            raise
        self._end(run, None)

    def _begin(self, title: str, goal_id: str | None, fields: dict[str, Any]) -> GoalRun:
        run = GoalRun(title, goal_id, fields)
        checked = seal(completion_of(run), defaults=self._defaults)  # A wrong field shows now, and not after the work.
        asked = {name: fields[name] for name in ("category", "namespace", "agent") if fields.get(name)}
        try:
            run.briefing = self._recall({"query": redact(str(title)), **self._defaults, **asked})
        except ServiceUnavailable as error:
            _log.warning("%s starts with no briefing: %s", checked.subject, error)
        return run

    def _end(self, run: GoalRun, error: BaseException | None) -> None:
        try:
            try:
                self._publish_or_keep(self._seal(completion_of(run, error)))
            except InvalidMessage:
                strip(run)
                self._publish_or_keep(self._seal(completion_of(run, error)))
                raise
        except (HotwashError, OSError):
            if error is None:
                raise
            # The agent's own error goes on.
            _log.exception("The failure of %s could not be published in full", run.goal_id)

    def _publish_or_keep(self, envelope: Envelope) -> None:
        outbox = Outbox(self._link.address)
        try:
            self._call(lambda link: link.publish([envelope]))
        except ServiceUnavailable as error:
            outbox.keep(envelope.body)
            _log.warning("%s is kept on disk, to go out with a later goal: %s", envelope.subject, error)
            return
        with suppress(ServiceUnavailable):
            outbox.flush(lambda body: self._link.publish([seal_json(body)]))

    def check(self, action: str) -> ActionCheck:
        """The guardrails that `action` runs into."""
        request = {"action": redact(action), **self._defaults}
        return ActionCheck.model_validate(self._call(lambda link: link.api.post("/v1/check", request)))

    def calibrate(self, confidence: float) -> Calibration:
        """What this confidence has been worth from this agent. Ask before committing to a number."""
        asked = {"confidence": confidence, **self._defaults}
        return Calibration.model_validate(self._call(lambda link: link.api.get("/v1/calibration", **asked)))

    def claim_goal(self, goal_id: str | None = None) -> FiledGoal | None:
        """Take a filed goal, by default the most pressing. None when there is nothing to take.

        For a goal that is named, raises `NotFound`, or `Refused` if it is closed or another agent has it.
        """
        claimed = self._call(lambda link: link.api.post("/v1/goals/claim", {"id": goal_id}, **self._defaults))
        return FiledGoal.model_validate(claimed[0]) if claimed else None

    def release_goal(self, goal_id: str) -> None:
        """Give a claimed goal back."""
        self._call(lambda link: link.api.post("/v1/goals/release", {"id": goal_id}, **self._defaults))

    def routines(self) -> list[Routine]:
        """This agent's routines, with the changes that an operator has approved."""
        found = self._call(lambda link: link.api.get("/v1/agents/routines", **self._defaults))
        return [Routine.model_validate(it) for it in found]

    def get_claims(
        self, subject: str, *, confidence: str | None = None, topic: str | None = None, include_expired: bool = False
    ) -> ResearchClaims:
        """What is known about a subject, such as a company."""
        query = {"confidence": confidence, "topic": topic, "include_expired": include_expired, **self._defaults}
        return ResearchClaims.model_validate(
            self._call(lambda link: link.api.get("/v1/claims", subject=subject, **query))
        )

    def save_claim(
        self,
        subject: str,
        claim_id: str,
        *,
        claim: str | None = None,
        confidence: str | None = None,
        evidence: str | None = None,
        topic: str | None = None,
    ) -> SavedClaim:
        """Create a research claim, or add evidence to one. Raises `ClaimError`."""
        texts = {"claim": claim and redact(claim), "evidence": evidence and redact(evidence)}
        body = {"subject": subject, "id": claim_id, "confidence": confidence, "topic": topic, **texts}
        return SavedClaim.model_validate(self._call(lambda link: link.api.post("/v1/claims", body, **self._defaults)))

    def extend_claim(self, subject: str, claim_id: str, *, days: int | None = None) -> SavedClaim:
        """Renew a research claim with no new evidence. Raises `ClaimError`."""
        body = {"subject": subject, "id": claim_id, "days": days}
        return SavedClaim.model_validate(
            self._call(lambda link: link.api.post("/v1/claims/extend", body, **self._defaults))
        )

    def close(self) -> None:
        self._link.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(self, action: Callable[[Link], T]) -> T:
        link = self._link
        try:
            return action(link)
        except ServiceUnavailable:
            # The service may have started, or moved to other ports, since we last looked.
            address = self._locate()
            if address == link.address:
                raise
            self._link = Link(address, timeout=self._timeout)
            return action(self._link)
