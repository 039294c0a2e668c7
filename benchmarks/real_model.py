"""Run a few completions past the language model that HOTWASH_LLM names, and show what came back."""

import os
import sys

from benchmarks.common import service, show
from tests.support.deploy_bank import completions

if __name__ == "__main__":
    settings = {name: value for name, value in os.environ.items() if name.startswith("HOTWASH_LLM")}
    if "HOTWASH_LLM" not in settings:
        print("Skipped: set HOTWASH_LLM, and HOTWASH_LLM_BASE_URL where it needs one.")
        sys.exit(0)
    with service(**settings) as up:
        for completion in completions()[:3]:
            up.client().publish(completion)
        status = up.settled(seconds=1800)
        for name in ("messages", "deferred", "llm"):
            show(name, status[name])
        for letter in up.json("dead", "list"):
            show("dead letter", letter["reason"])
        for lesson in up.json("lessons", "list"):
            show(f"{lesson['id']}, {lesson['status']}, by {lesson['judged_by']}", lesson["text"][:150])
