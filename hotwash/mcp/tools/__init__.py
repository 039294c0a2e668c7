"""What an agent can do, by subject. No decision of an operator is among it."""

from hotwash.mcp.offering import INSTRUCTIONS, OFFERED, call_tool
from hotwash.mcp.tools import aspirations, claims, goals, lessons, predictions, reports

__all__ = [
    "INSTRUCTIONS",
    "OFFERED",
    "aspirations",
    "call_tool",
    "claims",
    "goals",
    "lessons",
    "predictions",
    "reports",
]
