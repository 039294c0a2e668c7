"""Which lessons wait for an operator before any agent is told them."""

from hotwash.messages import Origin
from workers.lessons.drafts import Draft
from workers.lessons.extraction import is_prescriptive


def quarantine_reason(draft: Draft, *, origin: Origin) -> str | None:
    if origin == "external-content":
        return "it comes from external content"
    if draft.is_tool_output and (draft.kind == "guardrail" or is_prescriptive(draft.text)):
        return "it is an instruction found only in tool output"
    return None
