"""An idea on its way through the gates, with what it cites."""

import re
from collections.abc import Sequence
from enum import StrEnum
from typing import Literal

from pydantic import BaseModel

from workers.activity.history import Session
from workers.lessons.extract.cues import OPENING_LENGTH
from workers.reflect.responses import Idea
from workers.wording import capitalized

MAX_CITED, MAX_QUOTED = 50, 5
# From so many sessions, a proposal to improve a skill has a brief with test criteria.
BRIEF_FROM_SESSIONS = 4
MAX_TITLE_LENGTH = 100
PROCEDURE_TAG = "procedure-capture"
# How the labels of these two kinds begin.
PROCEDURE_PREFIX, SKILL_PREFIX = "procedure-", "skill:"

_CRITICAL = re.compile(
    r"""(?ix)\b(?:data\ loss|los[te]\ (?:\w+\ )?data|irreversibl\w+|force[- ]push\w*|rm\ -rf|unsafe|safety
      | (?:delet|wip|dropp?|truncat|overwr[io]t|corrupt|purg)\w*\ (?:\w+\ ){0,3}
          (?:data|database|tables?|backups?|records|buckets?|volumes?)
      | (?:leak|expos|logg|commit)\w*\ (?:\w+\ ){0,3}(?:secrets?|credentials?|passwords?|keys?|tokens?)
      | (?:secrets?|credentials?|passwords?|keys?|tokens?)\ (?:(?!not\b|never\b)\w+\ ){0,2}
          (?:leaked|exposed|logged|committed)
      | (?:skip|disabl|bypass|turn\ off)\w*\ (?:\w+\ ){0,2}
          (?:tests?|checks?|reviews?|auth\w*|verification|approvals?|tls|ssl)
      | (?:charged|billed|paid|refunded)\ (?:\w+\ ){0,2}twice|double[- ]charg\w+
      | actuators?|(?:affect|break|broke|block|stop|crash|kill|hit)\w*\ (?:the\ )?(?:all|other)\ agents)\b"""
)
_SHARED = re.compile(r"(?i)\b(?:prod|production|migrations?|schemas?|payments?|permissions?|customers?|firewall)\b")


class Topic(StrEnum):
    """What a look over an agent's work asks about. It begins the label of each candidate that it finds."""

    SPENDING = "spending"
    CHEAPER_MODEL = "cheaper-model"
    CONTEXT = "context"
    SKILL_AVOIDED = "skill-avoided"
    SKILL_REWORKED = "skill-reworked"
    PREFERENCE = "preference"
    PRACTICE = "practice"
    PURPOSE = "purpose"


class PurposeEdit(BaseModel):
    """A new description for an agent, and the version that it was drafted against."""

    text: str
    replaces: int


class Candidate(Idea):
    """An idea that may become a proposal, with what the gates need to judge it.

    Its `label` names its subject, and stays the same from run to run.
    """

    label: str
    gist: str
    """The problem in a line, by which it is compared with others."""
    artifact: Literal["ledger", "activity", "proposals"] | None = None
    """The table that holds its evidence."""
    records: list[int] = []  # noqa: RUF012
    """The ids of the rows that it cites there."""
    weight: int = 0
    """How much evidence there is. A dismissed idea needs twice as much to return."""
    archived: int = 0
    """How many of its sessions are closed."""
    is_graduate: bool = False
    """It recurred in closed sessions, so a lesson that covers it has not been enough."""
    is_ephemeral: bool = False
    """It is a procedure whose scripts are in a temporary folder."""
    cadence_days: int | None = None
    """The days from its first sighting to its last."""
    is_for_operator: bool = False
    """Only the operator can make its change."""
    topic: Topic | None = None
    is_refuted: bool = False
    """The language model cited records that do not exist, or do not hold what it says."""
    lesson: str = ""
    """With this, it ends in the bank and not in a proposal."""
    purpose: PurposeEdit | None = None
    """Accepting it makes this edit, and files no goal."""

    @property
    def is_procedure(self) -> bool:
        """Whether it proposes to make a skill of a manual procedure."""
        return PROCEDURE_TAG in self.tags


def is_critical(*texts: str) -> bool:
    """Whether a text speaks of grave harm, such as lost data, leaked secrets or skipped checks."""
    return any(_CRITICAL.search(text[:OPENING_LENGTH]) for text in texts)


def touches_shared_systems(*texts: str) -> bool:
    """Whether a text names something that others depend on, such as production, a schema or payments."""
    return any(_SHARED.search(text[:OPENING_LENGTH]) for text in texts)


def tags_of(sessions: Sequence[Session]) -> list[str]:
    """Return the tags of these sessions, sorted, and at most `MAX_CITED` of them."""
    return sorted({tag for session in sessions for tag in session.tags})[:MAX_CITED]


def sentence(text: str) -> str:
    """Give a text a capital letter, and a full stop unless it already ends a sentence."""
    return f"{capitalized(text)}{'' if text.endswith(('.', '!', '?', '…')) else '.'}"
