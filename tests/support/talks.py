"""Conversations to learn from."""

import itertools
from datetime import UTC, datetime, timedelta

_minutes = itertools.count()

REFUNDS = [
    (
        "Partial refunds are off by a cent in refund_total. Can you fix it?",
        "I would round each refund up. Is that right?",
    ),
    (
        "No, refunds round down, always in the customer's currency.",
        "Understood: refunds round down. How long may a refund wait?",
    ),
    (
        "Ninety days. Legal signed off on that.",
        "Settled: refund_total rounds down, and refunds expire after ninety days.",
    ),
]
AMENDMENT = [
    (
        "Customers complain that their refunds expire too soon.",
        "Refunds expire after ninety days now. Shall I double that?",
    ),
    (
        "Not double: change the refund window we set to 120 days, not ninety.",
        "Got it: refunds now expire after 120 days.",
    ),
]
PNPM = [
    ("Add the dayjs package for formatting dates", "I installed it with `npm install dayjs`."),
    ("No, we always install packages with pnpm in this repo, never npm.", "You're right. I ran `pnpm add dayjs`."),
]
ABOUT_REFUNDS = "refund_total gives the wrong amount for partial refunds"


def soon():
    """A time that is later than any given before."""
    return (datetime(2026, 3, 2, tzinfo=UTC) + timedelta(minutes=next(_minutes))).isoformat()


def session(name, exchanges, project="shop", **fields):
    """A completion for each turn, as the hook sends them."""
    return [
        {
            "goal_id": f"{name}-{number}",
            "session_id": name,
            "project": project,
            "at": soon(),
            "title": user,
            "status": "uncertain",
            "summary": agent,
            "conversation": [{"role": "user", "text": user}, {"role": "assistant", "text": agent}],
            **fields,
        }
        for number, (user, agent) in enumerate(exchanges)
    ]
