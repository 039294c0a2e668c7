"""A failure that blames something which was down is told from a failure of the work."""

import pytest

from hotwash.messages import GoalCompleted
from workers.lessons.extract.outages import is_outage

OUTAGES = [
    "The certificate authority timed out with a 503.",
    "The registry kept timing out.",
    "The payment provider did not respond. No test was run.",
    "GitHub gave me a 502 on every push.",
    "It kept returning 503s",
    "Got 504 errors all morning.",
    "The mirror is down for maintenance.",
    "We hit the vendor's rate limit.",
    "Timed out connecting to the warehouse.",
    "The connection to the mail relay was refused.",
    "I lost the connection halfway through.",
]
OWN_FAULTS = [
    "The checkout test timed out.",
    "The API test timed out after 30 s.",
    "In the new test the server timed out.",
    "A bug in the handler gives a 500.",
    "The endpoint returned a 500 for an empty cart.",
    "The test expected a 200, and failed with a 503.",
    "The endpoint timed out because my query scans the whole table.",
    "The import ended with 503 rows missing.",
    "The build timed out.",
    "The sum came out wrong, with 502.75 left over.",
]


@pytest.mark.parametrize("summary", [*OUTAGES, *OWN_FAULTS])
def test_plain_wordings(summary):
    assert is_outage(GoalCompleted(goal_id="g", title="Work", status="failed", summary=summary)) is (summary in OUTAGES)
