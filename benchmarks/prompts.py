"""The size of what is sent to a language model: the whole request body, as a scripted server receives it."""

import json

from benchmarks.common import service, show
from tests.support.scripted_model import ScriptedModel

SMALL = {"title": "Deploy the billing API to staging " + "x" * 16, "summary": "The migration timed out. " * 10}
LARGE = {**SMALL, "trace": "GET /orders -> 200 OK\n" * 9100}

if __name__ == "__main__":
    model = ScriptedModel()
    with service(**model.settings, embedding_model="off") as up:
        for label, event in (("An event of 300 characters", SMALL), ("The same with a trace of 200 kB", LARGE)):
            up.client().publish({"goal_id": label, **event})
            up.settled()
            show(f"{label}: characters sent", len(json.dumps(model.requests[-1])))
    model.stop()
