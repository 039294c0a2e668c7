"""The `hotwash` command. It makes sure that `workers` means ours, whatever is on the user's path."""

import os
import sys
from pathlib import Path

_OURS = Path(__file__).resolve().parent
_COMMON_NAMES = ("workers.py", "workers/__init__.py", "beat_schedule.py")


def _shadows_us(entry: str) -> bool:
    folder = Path(entry or ".").resolve()
    return folder != _OURS and any((folder / name).exists() for name in _COMMON_NAMES)


def main() -> None:
    sys.path.sort(key=_shadows_us)
    if inherited := os.environ.get("PYTHONPATH"):
        # The processes that `hotwash up` starts read this, in another working folder.
        kept = [str(Path(entry).resolve()) for entry in inherited.split(os.pathsep) if not _shadows_us(entry)]
        os.environ["PYTHONPATH"] = os.pathsep.join(kept)

    from hotwash.hook import main as hook

    if hook.is_an_event(sys.argv[1:]):
        hook.run(sys.argv[2:])
    else:
        from workers.interfaces.cli import app

        app.run()


if __name__ == "__main__":
    main()
