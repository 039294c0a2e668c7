"""Generated completions, and the lessons and queries that go with them. A number always gives the same one."""

import random
from dataclasses import dataclass
from itertools import product
from typing import Any

_AREAS = """billing search checkout identity inventory shipping pricing reporting messaging analytics payroll catalog
booking ledger onboarding streaming routing forecasting moderation support""".split()  # noqa: SIM905
_PARTS = """gateway scheduler importer exporter indexer dashboard crawler renderer mailer proxy
ingester planner archiver validator notifier""".split()  # noqa: SIM905
_WORK = ("Deploy", "Upgrade", "Migrate", "Scale", "Roll back", "Load-test", "Reconfigure", "Restore")
_SYMPTOMS = (
    "timed out after the first batch",
    "failed its health check twice",
    "crashed while it was starting",
    "returned errors to half of its clients",
    "hung until the deadline passed",
    "failed with stale results",
)
_THINGS = """connection pool,database index,feature flag,message queue,disk volume,access token,schema migration,\
container image,cache entry,lock file,load balancer,TLS certificate,cron schedule,DNS record,rate limit,search index,\
webhook secret,log shipper,firewall rule,backup snapshot,replica set,build artifact,session store,retry policy,\
storage bucket""".split(",")  # noqa: SIM905
_FAULTS = (
    ("had expired overnight", "renew"),
    ("was sized for a smaller load", "resize"),
    ("still pointed at the old region", "repoint"),
    ("was shared with a batch job", "isolate"),
    ("had drifted from its template", "regenerate"),
    ("was left over from an aborted release", "clear"),
    ("lacked a permission that the new version needs", "review"),
    ("was changed by hand last week", "audit"),
)
_MOMENTS = (
    "before switching traffic",
    "ahead of the maintenance window",
    "in a step of its own",
    "on the canary first",
    "while the old version still serves",
)
_SYLLABLES = ["".join(it) for it in product("bdfgklmnprstvz", "aeiou")]


@dataclass(frozen=True)
class Incident:
    number: int
    area: str
    service: str
    title: str
    symptom: str
    cause: str
    remedy: str
    rule: str
    """What the scripted model makes of it."""
    query: str

    @property
    def summary(self) -> str:
        return f"{self.symptom} {self.lesson}"

    @property
    def lesson(self) -> str:
        return f"{self.cause} {self.remedy}"

    def message(self, **fields: Any) -> dict[str, Any]:
        return {
            "goal_id": f"goal-{self.number}",
            "agent": f"agent-{self.number % 5}",
            "title": self.title,
            "summary": self.summary,
            "category": f"operations/{self.area}",
            "status": "failed",
            **fields,
        }


def host_name(number: int) -> str:
    return "".join(_SYLLABLES[number // len(_SYLLABLES) ** place % len(_SYLLABLES)] for place in range(3))


def topic(number: int) -> str:
    """No two mean the same, and none has a number that would tell it from the others at once."""
    chance = random.Random(number)
    thing, area, part = map(chance.choice, (_THINGS, _AREAS, _PARTS))
    return f"the {thing} of the {area} {part} on {host_name(number)} and {host_name(7919 * number + 1)}"


def incident(number: int) -> Incident:
    """Its host has a name of its own, so no two teach the same lesson."""
    chance, host = random.Random(number), host_name(number)
    area, work, thing, moment = map(chance.choice, (_AREAS, _WORK, _THINGS, _MOMENTS))
    service, (fault, cure) = f"{area} {chance.choice(_PARTS)}", chance.choice(_FAULTS)
    return Incident(
        number,
        area,
        service,
        title=f"{work} the {service} (run {number})",
        symptom=f"The {service} {chance.choice(_SYMPTOMS)}.",
        cause=f"Root cause: the {thing} on {host} {fault}.",
        remedy=f"Next time, {cure} the {thing} {moment}.",
        rule=f"Always {cure} the {thing} on {host} {moment} when working on the {service}.",
        query=f"{work} the {service}, which depends on a {thing}",
    )


def plain_routine(number: int) -> dict[str, Any]:
    """It has only the fields of the first release."""
    service = incident(number % 1000).service
    return {
        "goal_id": f"check-{number}",
        "agent": f"agent-{number % 5}",
        "title": f"Check the {service}",
        "summary": f"The {service} answered all {number % 900 + 10} probes. Nothing to report.",
        "outcome_class": "routine",
    }


def routine(number: int) -> dict[str, Any]:
    """Each names its project. Every fourth has its calls, and every tenth was asked for in a conversation."""
    message, about = plain_routine(number), incident(number % 1000)
    message["project"] = f"github.com/acme/{about.area}"
    if number % 4 == 0:
        host = about.service.replace(" ", "-")
        message["steps"] = [
            {"tool": "bash", "input": f"probe --all {host}", "output": f"{number % 900 + 10} passed", "ok": True},
            {"tool": "read", "input": {"path": f"logs/{host}.log"}, "output": "No warnings.", "ok": True},
        ]
    if number % 10 == 0:
        message["session_id"] = f"session-{number // 100}"
        message["conversation"] = [
            {"role": "user", "text": f"How is the {about.service} doing?"},
            {"role": "assistant", "text": message["summary"]},
        ]
    return message
