"""The scripted model that both sides ask. It has a process of its own, whose CPU counts for neither."""

import json
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tests.support.scripted_model import ScriptedModel
from tests.support.up import ROOT
from tests.support.workload import incident


def answer(request: dict[str, Any]) -> dict[str, Any]:
    question = request["messages"][-1]["content"]
    if question.startswith("["):
        return {"verdicts": [{"pair": it["pair"], "verdict": "distinct"} for it in json.loads(question)]}
    # mem0 quotes earlier events before the new one.
    rule = incident(int(re.findall(r"\(run (\d+)\)", question)[-1])).rule
    return {"lessons": [{"text": rule}]} if question.startswith("{") else {"memory": [{"text": rule}]}


@contextmanager
def model_server(*, seconds: float) -> Iterator[dict[str, Any]]:
    """Gives the settings that point at it."""
    command = [sys.executable, "-m", "benchmarks.model_server", str(seconds)]
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        yield json.loads(server.stdout.readline()) | {"llm_daily_tokens": 10**12}


if __name__ == "__main__":
    model = ScriptedModel(keep_alive=True)
    model.script = lambda request: time.sleep(float(sys.argv[1])) or answer(request)
    print(json.dumps(model.settings), flush=True)
    sys.stdin.read()
