"""On a service's PYTHONPATH, this makes a goal titled "poison" kill its worker while POISON_FILE exists."""

import os
import signal
import sys
from pathlib import Path

if {"up", "worker"} & set(sys.orig_argv):
    from workers.lessons.extract import drafts

    offered_lessons = drafts.offered_lessons

    def poisoned(goal, *arguments, **options):
        if goal.title == "poison" and Path(os.environ["POISON_FILE"]).exists():
            os.kill(os.getpid(), signal.SIGKILL)
        return offered_lessons(goal, *arguments, **options)

    drafts.offered_lessons = poisoned
