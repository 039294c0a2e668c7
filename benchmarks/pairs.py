"""How well duplicates and contradictions are told, by `hotwash lessons evaluate` with no language model."""

import json

from benchmarks.common import evaluation_file, show
from tests.support.up import run_cli

if __name__ == "__main__":
    for name in ("lesson-pairs.jsonl", "close-but-distinct.jsonl"):
        scores = json.loads(run_cli("lessons", "evaluate", evaluation_file(name), "--json").stdout)
        print(name)
        for measure, value in scores.items():
            show(f"  {measure}", value)
