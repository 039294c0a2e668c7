"""What an agent can do, by subject. No decision of an operator is among it."""

from hotwash.mcp.server import server
from hotwash.mcp.tools import aspirations, claims, goals, lessons, predictions, reports

__all__ = ["aspirations", "claims", "goals", "lessons", "predictions", "reports", "server"]
