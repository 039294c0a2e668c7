"""Run every measurement, or those that are named, one after another. Exits 1 if any of them failed."""

import argparse
import subprocess
import sys
from importlib import import_module

SPEED = (
    "routine",
    "deep",
    "with_a_model",
    "recall",
    "support",
    "latency",
    "backlog",
    "footprint",
    "idle",
    "growth",
    "long_writes",
)
STURDINESS = ("faults", "goal_queue", "full_disk", "soak", "patterns")
FEATURES = (
    "learning",
    "decisions",
    "transcripts",
    "past_sessions",
    "checks",
    "fixes",
    "shortlist",
    "languages",
    "pairs",
    "retirement",
    "prompts",
    "real_model",
    "forecasts",
    "cycle",
    "beliefs",
    "reflect",
    "hook",
    "claude_code",
    "codex",
    "waits",
)
GROUPS = {"speed": SPEED, "sturdiness": STURDINESS, "features": FEATURES}
ALL = (*SPEED, *STURDINESS, *FEATURES)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./ops/run bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join((*GROUPS, *ALL)))
    wanted = [name for given in parser.parse_args().names or ALL for name in GROUPS.get(given, [given])]
    if unknown := [name for name in wanted if name not in ALL]:
        parser.error(f"there is no measurement {unknown[0]!r}; --help lists them")
    failed = []
    for name in wanted:
        module = f"benchmarks.{name}"
        print(f"\n# {name}: {str(import_module(module).__doc__).splitlines()[0]}", flush=True)
        # A process of its own, so that none inherits another's threads or caches.
        with subprocess.Popen([sys.executable, "-m", module]) as process:
            try:
                failed += [name] if process.wait() else []
            except KeyboardInterrupt:  # It got the signal too, and has servers to stop.
                process.wait()
                sys.exit("Stopped.")
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
