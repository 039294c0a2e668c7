from datetime import UTC, datetime

import pytest

from workers.interfaces.cli.reflect_views import sentences_about
from workers.reflect.responses import Run

STOPPED = {"label": "stuck", "triage": "SUPPRESS", "reason": "not-actionable"}
LEFT_OUT = "It left out 'stuck', because it names nothing to do (not-actionable)."


@pytest.mark.parametrize(
    ("fields", "sentences"),
    [
        ({"verdict": None, "state": "queued"}, []),
        ({"state": "failed"}, []),
        ({"verdict": "EMPTY"}, ["Nothing was due, as there is no new activity."]),
        ({"notes": ["Noticed: vpn"]}, ["It found nothing to raise.", "Noticed: vpn"]),
        ({"state": "holding"}, ["It is waiting for the language model."]),
        (
            {"outcomes": ["learned guard-1", "cost spike on 2026-04-03"]},
            ["It learned the lesson guard-1.", "It saw a cost spike on 2026-04-03."],
        ),
        ({"rulings": [STOPPED] * 5}, [*[LEFT_OUT] * 3, "It left out 2 more candidates, which --json lists."]),
        ({"rulings": [STOPPED | {"triage": "CREATE", "judge": "SUPPRESS"}]}, [LEFT_OUT]),
    ],
)
def test_a_run_is_told_in_sentences(fields, sentences):
    run = {"id": 1, "agent": "a", "trigger": "request", "state": "done", "verdict": "RUN", "age": None, "line": None}
    assert sentences_about(Run(**run | fields, at=datetime(2026, 4, 3, tzinfo=UTC))) == sentences
