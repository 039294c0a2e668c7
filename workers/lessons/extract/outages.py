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
_SERVICE = r"""(?:api|server|service|registry|authority|provider|gateway|host|endpoint|upstream|proxy|mirror|cdn|dns
    |vpn|network|broker|vendor|github|gitlab|pypi|docker[ ]?hub|s3)"""
# These wordings are as common for a fault of the work, so they count only in a sentence that names no test or bug.
_LIKELY_OUTAGE = re.compile(
    rf"""(?ix)\b(?:
    {_SERVICE}s?[ ](?:(?:is|are|was|were|has|had|kept|keeps|just|still|again|also)[ ]){{0,2}}(?:
        tim(?:ed|es|ing)[ -]out | unavailable | unresponsive | (?:down|under|in)[ ](?:for[ ])?maintenance
        | (?:(?:did|does|would)[ ]?n[o'’]t|not|never|stopped)[ ](?:respond|answer|reachable|available)
        | throttl(?:ed|ing) | refused[ ](?:the|our|my)[ ]connection )
    | (?:with|gave|gives|giving|got|getting|hit|threw|returns|return(?:ed|ing)|answer(?:ed|ing)|responded)
        [ ](?:(?:me|us)[ ])?(?:an?[ ])?(?:http[ ])?(?:429|50[234]|529)
        (?:s\b|(?=$|[^\w ]|[ ](?:error|response|status|from|on|for|at|when|while|and|so|all|every|again|twice)))
        (?![.,]\d)
    | (?:429|50[234]|529)s?[ ](?:error|response|from[ ]the[ ](?:\w+[ ])?{_SERVICE})
    | (?:timed[ ]out|timeout)[ ](?:while[ ])?(?:connecting|reaching|contacting)
    | (?:hit|reached|exceeded)[ ](?:[\w'’]+[ ]){{0,3}}rate[ -]?limit | (?:was|were|got|being)[ ]throttled
    | (?:lost|dropped)[ ](?:the[ ]|its[ ]|our[ ])?connection
    | connection[ ]to[ ](?:\S+[ ]){{1,4}}(?:was[ ])?(?:refused|reset|lost|dropped|timed[ ]out)
    )"""
)
_OWN_FAULT = re.compile(
    r"(?i)\b(?:tests?|specs?|assert\w*|expect\w*|bugs?|regression|typo)\b"
    r"|\b(?:my|our) (?:\w+ )?(?:change|code|query|patch)\b"
)
_SENTENCE_END = re.compile(r"[.!?]\s|\n")


def _blames_an_outage(text: str) -> bool:
    sentences = _SENTENCE_END.split(text)
    return bool(_OUTAGE.search(text)) or any(
        _LIKELY_OUTAGE.search(it) and not _OWN_FAULT.search(it) for it in sentences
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
    return any(map(_blames_an_outage, parts))
