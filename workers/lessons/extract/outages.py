"""Tell a goal that failed through an outage, which says nothing about the lessons that it was told."""

import re

from hotwash.experience import steps_of
from hotwash.messages import GoalCompleted

_READ_AT_EACH_END = 2000
_OUTAGE = re.compile(
    r"""(?ix)\b(?:
    connect(?:ion)?[ _-]?(?:was[ ])?(?:error|refused|reset|aborted|closed|lost|dropped|fail|timed?[ ]?out)
    | (?:could[ ]?n[o'’]t|can[ ]?n?[o'’]t|unable[ ]to|failed[ ]to)[ ](?:connect|reach|resolve[ ]host|establish)
    | (?:api|httpx?\.|redis\.|requests\.)?(?:connection|timeout|ratelimit|overloaded|serviceunavailable)error
    | econn(?:refused|reset|aborted) | etimedout | enotfound | eai_again | e(?:net|host)unreach
    | (?:read|request|gateway|handshake|socket|i/o|api)[ ]?timed?[ -]?out
    | network[ ](?:error|failure|is[ ]down|was[ ]down) | unreachable | no[ ]route[ ]to[ ]host | name[ ]resolution
    | name[ ]or[ ]service[ ]not[ ]known | dns[ ](?:error|failure|lookup[ ]failed) | socket[ ]hang[ ]up
    | (?:service|server|temporarily)[ ](?:is[ ]|was[ ])?unavailable | bad[ ]gateway | overloaded
    | (?:http|status|code|error|returned|answered|got(?:[ ]a)?)[ :]{1,2}(?:429|50[234]|529)\b
    | rate[ -]?limit(?:ed|[ ](?:exceeded|reached|error)) | too[ ]many[ ]requests | quota[ ]exceeded
    | outage | (?:was|is|were|went)[ ](?:down|offline)\b | no[ ]space[ ]left[ ]on[ ]device
    )"""
)


def is_outage(goal: GoalCompleted) -> bool:
    """Whether a goal failed, and its own findings, its summary or its last output blame something that was down."""
    if goal.status != "failed":
        return False
    if any(it.failure_mode in ("infrastructure", "blocked") for it in goal.findings.stepping_stones):
        return True
    summary, failed = goal.summary or "", [it.output or "" for it in steps_of(goal) if not it.ok]
    last_output = failed[-1] if failed else goal.trace or ""
    parts = summary[:_READ_AT_EACH_END], summary[-_READ_AT_EACH_END:], last_output[-_READ_AT_EACH_END:]
    return any(map(_OUTAGE.search, parts))
