"""The client that agents use."""

import json
import logging
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar
from urllib.parse import quote

from pydantic import ValidationError

from hotwash.briefing import DEFAULT_LIMIT, ActionCheck, Briefing, Remedy
from hotwash.claims import ResearchClaims, SavedClaim
from hotwash.config import read_identity, read_project
from hotwash.discovery import SERVICE_FILE, Address, UnreadableServiceFile, locate, set_service_file_aside
from hotwash.envelope import Envelope, seal, seal_json
from hotwash.errors import HotwashError, InvalidMessage, NotHotwash, NotSignedIn, ServiceUnavailable
from hotwash.experience import failed_call, name_in
from hotwash.goal_input import GivenGoal, read_goals
from hotwash.goal_run import GoalRun, completion_of, drop_later_changes
from hotwash.goals import DEFAULT_CLAIM_MINUTES, MAX_WAIT_SECONDS, AspirationDetail, AspirationReport, FiledGoal
from hotwash.hypotheses import Calibration, Hypothesis
from hotwash.link import DEFAULT_TIMEOUT_SECONDS, Link
from hotwash.messages import Message, Routine
from hotwash.outbox import REFUSALS, Outbox
from hotwash.redaction import redact, redact_json
from hotwash.standing import AgentNotice, Standing

T = TypeVar("T")
_log = logging.getLogger("hotwash")
_PAGE_SIZE = 1000
_UNRESOLVED_STAGES = ("discovered", "active", "measurement-pending", "micro")


class Client:
    """Publishes over Redis, or over HTTP when it is given a token. It is safe to share between threads.

    With no arguments it finds the service through `HOTWASH_*` settings, or the file that `hotwash up` writes.
    `namespace`, `agent` and `project` apply to each call and each message that names none.
    """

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
        self._defaults = read_identity(namespace, agent)
        # Never the working folder's by itself: a project is part of a message's content, and so of its key.
        self._project = read_project(project)
        self._locate = partial(locate, url=url, token=token, redis_url=redis_url)
        self._timeout = timeout
        self._link = Link(self._find_service(), timeout=timeout)

    def publish(self, message: Message | Mapping[str, Any]) -> None:
        """Publish a message, and return once it is accepted. Publishing it again is harmless.

        Raises `InvalidMessage` or `ServiceUnavailable`.
        """
        envelope = self._seal(message)
        self._call(lambda link: link.publish([envelope]))

    def _seal(self, message: Message | Mapping[str, Any]) -> Envelope:
        envelope = seal(message, defaults=self._defaults_in(None))
        for warning in envelope.warnings:
            _log.warning("%s: %s", envelope.subject, warning)
        return envelope

    def _defaults_in(self, project: object) -> dict[str, str]:
        """Return the client's namespace and agent, with this project or else the client's."""
        name = name_in(project) or self._project
        return {**self._defaults, "project": name} if name else self._defaults

    def recall(
        self,
        query: str,
        *,
        limit: int = DEFAULT_LIMIT,
        category: str | None = None,
        project: str | None = None,
        session_id: str | None = None,
    ) -> Briefing:
        """Return the lessons that apply to the task that `query` describes, but none that `session_id` was told."""
        asked = {"query": redact(query), "limit": limit, "category": category, "session_id": name_in(session_id)}
        return self._recall(asked | self._defaults_in(project))

    def _recall(self, request: dict[str, Any]) -> Briefing:
        return Briefing.model_validate(self._call(lambda link: link.api.post("/v1/recall", request)))

    @contextmanager
    def goal(self, title: str, *, goal_id: str | None = None, **fields: Any) -> Iterator[GoalRun]:
        """Recall on entry, and publish the outcome on exit. An exception makes it a failure, and is raised again.

        `fields` are those of `goal.completed`. A wrong one raises `InvalidMessage` before the work begins. No trouble
        with the service raises: the briefing is then empty, and the outcome waits on disk for a later goal to send it.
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
        # Not the session, as a retry in the same session must still be told.
        asked = {name: fields[name] for name in ("category", "namespace", "agent") if fields.get(name)}
        try:
            run.briefing = self._recall(
                {"query": redact(str(title)), **self._defaults_in(fields.get("project")), **asked}
            )
        except (HotwashError, ValidationError) as error:
            _log.warning("%s starts with no briefing: %s", checked.subject, error)
        return run

    def _end(self, run: GoalRun, error: BaseException | None) -> None:
        """Publish a run's outcome. It never raises, as the agent's work, or its own error, has to go on."""
        try:
            try:
                envelope = self._seal(completion_of(run, error))
            except InvalidMessage as problem:
                _log.warning("%s is published without the fields that were set while it ran: %s", run.goal_id, problem)
                drop_later_changes(run)
                envelope = self._seal(completion_of(run, error))
            self._publish_or_keep(envelope)
        except (HotwashError, OSError) as problem:
            _log.error("The outcome of %s could be neither published nor kept: %s", run.goal_id, problem)

    def _publish_or_keep(self, envelope: Envelope) -> None:
        outbox = Outbox(self._link.address, warn=_log.warning)
        try:
            self._call(lambda link: link.publish([envelope]))
        except REFUSALS as error:
            outbox.set_aside(outbox.keep(envelope.body), error)
        except HotwashError as error:
            outbox.keep(envelope.body)
            _log.warning("%s is kept on disk, to go out with a later goal: %s", envelope.subject, error)
        else:
            with suppress(HotwashError, OSError):  # What is left waits for the next goal.
                outbox.flush(lambda body: self._link.publish([seal_json(body)]))

    def remember(
        self,
        text: str,
        *,
        when: str | None = None,
        project: str | None = None,
        everywhere: bool = False,
        pin: bool = False,
    ) -> str:
        """State a lesson, and return its id once it can be recalled.

        It belongs to `project` or else the client's, unless it holds `everywhere`. With `pin` it is told as each
        session starts.
        """
        if project and everywhere:
            raise InvalidMessage("give a project or everywhere, not both")
        stated = {"type": "lesson.stated", "text": text, "when_to_use": when, "project": project, "pin": pin}
        defaults = self._defaults if everywhere else self._defaults_in(None)
        body = json.loads(seal({**stated, "id": uuid.uuid4().hex}, defaults=defaults).body)
        lesson = self._call(lambda link: link.api.post("/v1/remember", body))
        if lesson["status"] not in ("active", "merged"):
            _log.warning("%s is %s, so no agent is told it.", lesson["id"], lesson["status"])
        return str(lesson["id"])

    def check(
        self, action: str, *, tool: str | None = None, project: str | None = None, session_id: str | None = None
    ) -> ActionCheck:
        """Return the guardrails that `action` runs into. With `tool`, such as `bash`, it is that tool's input."""
        asked = {"action": redact(action), "tool": tool, "session_id": name_in(session_id)}
        request = asked | self._defaults_in(project)
        return ActionCheck.model_validate(self._call(lambda link: link.api.post("/v1/check", request)))

    def remedy(
        self,
        input: object,
        output: object,
        *,
        tool: str = "bash",
        project: str | None = None,
        session_id: str | None = None,
    ) -> Remedy:
        """Return what fixed the same error before. `input` is the failed command, or the tool's arguments."""
        request = failed_call(tool, input, output) | {"session_id": name_in(session_id)} | self._defaults_in(project)
        return Remedy.model_validate(self._call(lambda link: link.api.post("/v1/remedy", request)))

    def wrong(self, lesson_id: str, reason: str | None = None, *, by_user: bool = False) -> str:
        """Call a lesson wrong, and return its status after that.

        The agent's own word casts doubt on it. With `by_user` it is the user's word, which retires it.
        """
        said = {"reason": redact(reason) if reason else None, "said_by": "user" if by_user else "agent"}
        path = f"/v1/lessons/{quote(lesson_id, safe='')}/wrong"
        return str(self._post(path, said)["status"])

    def calibrate(self, confidence: float) -> Calibration:
        """Return what this confidence has been worth from this agent. Ask before committing to a number."""
        asked = {"confidence": confidence, **self._defaults}
        return Calibration.model_validate(self._get("/v1/calibration", **asked))

    def standing(self, *, project: str | None = None, notices_after: int = 0) -> Standing:
        """Return what this agent should know before it chooses a goal, and the questions that a report can answer."""
        return Standing.model_validate(
            self._get("/v1/agents/standing", notices_after=notices_after, **self._defaults_in(project))
        )

    def notices(self, *, after: int = 0) -> list[AgentNotice]:
        """Return this agent's latest notices, or the next ones `after` a notice's id. The oldest comes first."""
        return self.standing(notices_after=after).notices

    def open_predictions(self) -> list[Hypothesis]:
        """Return all of this agent's predictions that have no outcome yet, the earliest deadline first."""
        found: list[Hypothesis] = []
        for stage in _UNRESOLVED_STAGES:
            asked: dict[str, Any] = {"stage": stage, "limit": _PAGE_SIZE, **self._defaults}
            while page := self._get("/v1/hypotheses", **asked):
                found += map(Hypothesis.model_validate, page)
                asked["after"] = page[-1]["id"]
        return sorted((it for it in found if it.outcome is None), key=lambda it: it.resolves_by)

    def list_goals(
        self, *, ready: bool = False, closed: bool = False, aspiration_id: str | None = None, project: str | None = None
    ) -> list[FiledGoal]:
        """Return the goals in the queue that this agent may see, the most pressing first.

        With `ready`, only those that it could claim now. With `closed`, also those that have left the queue.
        """
        asked = {"ready": ready, "closed": closed, "aspiration_id": aspiration_id, **self._defaults_in(project)}
        return list(map(FiledGoal.model_validate, self._get_all("/v1/goals", **asked)))

    def add_goal(
        self, title: str, *, aspiration_id: str | None = None, project: str | None = None, **fields: Any
    ) -> FiledGoal:
        """Add a goal to the queue, with any `fields` such as `description`, `priority` or `blocked_by`."""
        return self.add_goals([{"title": title, **fields}], aspiration_id=aspiration_id, project=project)[0]

    def add_goals(
        self, goals: Iterable[GivenGoal], *, aspiration_id: str | None = None, project: str | None = None
    ) -> list[FiledGoal]:
        """Add goals, all or none, and return them in order. One that is there already is returned as it is.

        Each is a title, or a dict of what `add_goal` takes. `blocked_by` names goals by id, `key` or title.
        """
        body = {"goals": _to_send(goals), "aspiration_id": aspiration_id, "project": name_in(project) or self._project}
        return list(map(FiledGoal.model_validate, self._post("/v1/goals", body)))

    def claim_goal(
        self, goal_id: str | None = None, *, wait: float = 0, minutes: float = DEFAULT_CLAIM_MINUTES
    ) -> FiledGoal | None:
        """Take a goal for so many `minutes`, by default the most pressing. None when there is nothing to take.

        This agent's last reports may open a goal. `wait` is the most seconds, up to 20, to wait for them to be read.

        For a goal that is named, raises `NotFound`, or `Refused` if it is closed, another agent has it, or it belongs
        to another project than the client's. Naming one's own goal renews the claim.
        """
        give_up_at = time.monotonic() + min(wait, MAX_WAIT_SECONDS)

        def claim(link: Link) -> Any:
            link.wait_until_stored(give_up_at)
            left = max(0.0, give_up_at - time.monotonic())
            body = json.dumps({"id": goal_id, "project": self._project, "minutes": minutes, "wait": left})
            # A timeout during the wait would leave a goal claimed by an agent that never saw it.
            timeout = self._timeout + left
            return link.api.request("POST", "/v1/goals/claim", content=body, params=self._defaults, timeout=timeout)

        claimed = self._call(claim)
        return FiledGoal.model_validate(claimed[0]) if claimed else None

    def release_goal(self, goal_id: str, *, handoff_to: str | None = None) -> None:
        """Give a claimed goal back, or hand it to another agent."""
        self._post("/v1/goals/release", {"id": goal_id, "handoff_to": handoff_to})

    def list_aspirations(self, *, closed: bool = False, project: str | None = None) -> list[AspirationReport]:
        """Return the active aspirations with their progress, and with `closed` the completed and dropped ones too."""
        listed = self._get_all("/v1/aspirations", closed=closed, **self._defaults_in(project))
        return list(map(AspirationReport.model_validate, listed))

    def get_aspiration(self, aspiration_id: str) -> AspirationDetail:
        """Return an aspiration with its goals. Raises `NotFound`."""
        return AspirationDetail.model_validate(self._get("/v1/aspiration", id=aspiration_id, **self._defaults))

    def add_aspiration(
        self,
        title: str,
        *,
        motivation: str | None = None,
        goals: Iterable[GivenGoal] = (),
        category: str | None = None,
        project: str | None = None,
    ) -> AspirationDetail:
        """Start an aspiration with these `goals` as its steps, or else with one goal to plan it.

        An active one with the same title is returned, with any new goals added to it.
        """
        texts = redact_json({"title": title, "motivation": motivation, "category": category})
        body = {**texts, "goals": _to_send(goals), "project": name_in(project) or self._project}
        return AspirationDetail.model_validate(self._post("/v1/aspirations", body))

    def drop_aspiration(self, aspiration_id: str) -> AspirationDetail:
        """Give up an aspiration with its unfinished goals. Raises `NotFound`, or `Refused` if it is completed."""
        return AspirationDetail.model_validate(self._post("/v1/aspirations/drop", {"id": aspiration_id}))

    def routines(self) -> list[Routine]:
        """Return this agent's routines, with the changes that an operator has approved."""
        found = self._get("/v1/agents/routines", **self._defaults)
        return [Routine.model_validate(it) for it in found]

    def get_claims(
        self, subject: str, *, confidence: str | None = None, topic: str | None = None, include_expired: bool = False
    ) -> ResearchClaims:
        """Return what is known about a subject, such as a company."""
        query = {"confidence": confidence, "topic": topic, "include_expired": include_expired, **self._defaults}
        return ResearchClaims.model_validate(self._get("/v1/claims", subject=subject, **query))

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
        return SavedClaim.model_validate(self._post("/v1/claims", body))

    def extend_claim(self, subject: str, claim_id: str, *, days: int | None = None) -> SavedClaim:
        """Renew a research claim with no new evidence. Raises `ClaimError`."""
        body = {"subject": subject, "id": claim_id, "days": days}
        return SavedClaim.model_validate(self._post("/v1/claims/extend", body))

    def close(self) -> None:
        """Close the connections. A later call opens them again."""
        self._link.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _get(self, path: str, **params: Any) -> Any:
        return self._call(lambda link: link.api.get(path, **params))

    def _get_all(self, path: str, **params: Any) -> list[Any]:
        """Return every page of a list."""
        items: list[Any] = []
        while True:
            items += (page := self._get(path, **params, offset=len(items), limit=_PAGE_SIZE))
            if len(page) < _PAGE_SIZE:
                return items

    def _post(self, path: str, body: Mapping[str, Any]) -> Any:
        """Post as this client's agent, in its namespace."""
        return self._call(lambda link: link.api.post(path, body, **self._defaults))

    def _call(self, action: Callable[[Link], T]) -> T:
        """Do something with the service. Where it is not there, look for it anew and try once more."""
        link = self._link
        try:
            return action(link)
        except (ServiceUnavailable, NotSignedIn, NotHotwash) as error:
            # The service may have started, or moved to other ports, since we last looked.
            address = self._find_service()
            if address.is_same_as(link.address) and address.is_from_file and not isinstance(error, ServiceUnavailable):
                _set_aside(address.home / SERVICE_FILE, f"Something else now answers at {address.url}.")
                address = self._find_service()
            if address.is_same_as(link.address):
                raise
            self._link = Link(address, timeout=self._timeout)
            return action(self._link)

    def _find_service(self) -> Address:
        try:
            return self._locate()
        except UnreadableServiceFile as error:
            _set_aside(error.path, str(error))
            return self._locate()


def _to_send(goals: Iterable[GivenGoal]) -> list[dict[str, Any]]:
    read = read_goals(goals)
    for warning in read.warnings:
        _log.warning("%s", warning)
    return read.goals


def _set_aside(service_file: Path, why: str) -> None:
    if aside := set_service_file_aside(service_file):
        _log.warning("%s is stale, and is set aside as %s. %s", service_file, aside.name, why)
