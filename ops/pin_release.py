"""Freeze what this checkout stores and offers, for the compatibility tests: `python -m ops.pin_release`."""

import os
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.compatibility.pinning.messages import left_out_of_the_messages
from tests.compatibility.pinning.programs import left_out_of_the_templates, pin_programs
from tests.compatibility.pinning.stores import pin_stores
from tests.compatibility.pinning.story import left_out_of_the_story
from tests.compatibility.release import RELEASES_FOLDER, Release
from tests.compatibility.surface import listing
from tests.compatibility.surface.survey import survey
from tests.support.servers import RedisServer

ROOT = Path(__file__).resolve().parents[1]
SOURCE = ("hotwash", "workers", "beat_schedule.py", "hotwash_launcher.py")


def git(*arguments: str) -> str:
    """Run git in this checkout, and return what it prints."""
    return subprocess.run(["git", *arguments], cwd=ROOT, capture_output=True, text=True, check=True).stdout.strip()


def isolate(scratch: Path) -> None:
    """Keep the run away from your own service, and have the programs that it starts use this checkout."""
    for name in [name for name in os.environ if name.startswith("HOTWASH_")]:
        del os.environ[name]
    os.environ.update(HOTWASH_HOME=str(scratch / "home"), PYTHONPATH=str(ROOT))
    os.chdir(scratch)


def pin(release: Release, scratch: Path) -> None:
    """Write every file of a release's folder."""
    redis = RedisServer(scratch)
    try:
        pin_stores(release, scratch, redis)
        pin_programs(release, scratch)
        release.write("surface.txt", listing.as_text(survey(release, scratch / "survey", redis)).encode())
    finally:
        redis.stop()


def refuse_local_paths(release: Release, scratch: Path) -> None:
    """Stop if a file names a folder of this machine."""
    for file in filter(Path.is_file, release.folder.rglob("*")):
        content = release.read(str(file.relative_to(release.folder)))
        for folder in (ROOT, scratch, Path.home()):
            if f"{folder}/".encode() in content:
                raise SystemExit(f"{file.name} holds the path {folder}. Nothing was pinned.")


def main() -> None:
    """Pin the commit that is checked out, in a folder named after it."""
    target = RELEASES_FOLDER / git("rev-parse", "--short=7", "HEAD")
    if target.exists():
        raise SystemExit(f"{target} exists, and a release's files never change.")
    if git("status", "--porcelain", *SOURCE):
        raise SystemExit("The source differs from the commit. Commit or stash the changes first.")
    if left_out := [*left_out_of_the_templates(), *left_out_of_the_messages(), *left_out_of_the_story()]:
        raise SystemExit(f"Nothing was pinned. Add these in tests/compatibility/pinning: {', '.join(left_out)}.")
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        isolate(scratch)
        draft = Release(scratch / "release")
        pin(draft, scratch)
        refuse_local_paths(draft, scratch)
        shutil.copytree(draft.folder, target)
    print(f"Wrote {target.relative_to(ROOT)}. Run tests/compatibility, and commit the folder.")


if __name__ == "__main__":
    main()
