"""Write exported lessons into a file or a skill. All of an existing file outside their section stays as it is."""

import os
import re
import shutil
from pathlib import Path

import yaml

from hotwash.decoding import UTF_8, NotText, decode
from hotwash.errors import HotwashError
from workers.interfaces.cli.lesson_files.gathering import repository_root
from workers.lessons.files.hosts import CLAUDES_FILES, JSON
from workers.lessons.files.section import find_section, lines_of

_SKILL_NAME = re.compile(r"(?=.{1,64}$)[a-z0-9]+(?:-[a-z0-9]+)*")
_DESCRIPTION = (
    "Rules and pitfalls that were proven or approved in earlier work here. Read them before changing code, "
    "running commands or releasing, and when a command fails."
)


def skill_file(folder: Path) -> tuple[Path, str]:
    """Return the file of the skill in a folder, and the front matter that a new one starts with."""
    folder = folder.parent if folder.name == "SKILL.md" else folder
    if not _SKILL_NAME.fullmatch(name := folder.resolve().name):
        raise HotwashError(
            f"A skill is named after its folder, and '{name}' is no such name. Use up to 64 lower-case letters, "
            "digits and inner hyphens, as in .claude/skills/team-lessons."
        )
    fields = yaml.safe_dump({"name": name, "description": _DESCRIPTION}, sort_keys=False, width=1000)
    return folder / "SKILL.md", f"---\n{fields}---\n"


def write_into(file: Path, section: str, *, opening: str = "") -> bool:
    """Put the section into a file, and return whether that changed it. A new file starts with `opening`."""
    if file.is_dir() or file.suffix.lower() in JSON:
        raise HotwashError(f"{file} is no Markdown file. Name one, such as LESSONS.md, or add --skill for a folder.")
    if not file.exists():
        _refuse_to_hide_agents_md(file)
    target = file.resolve()  # A link stays a link.
    before = target.read_bytes() if target.exists() else b""
    try:
        text, encoding = decode(before) if before else (opening, UTF_8)
        mark = "\ufeff".encode(encoding, "ignore")
        after = (mark if before.startswith(mark) else b"") + with_section(text, section).encode(encoding)
    except (NotText, UnicodeEncodeError):
        raise HotwashError(
            f"{file} was left alone, as its encoding cannot hold the lessons. Save it as UTF-8."
        ) from None
    except HotwashError as error:
        raise HotwashError(f"{file} was left alone, as {error}.") from None
    if after != before:
        _replace(target, after)
    return after != before


def with_section(text: str, section: str) -> str:
    """Return a text with the section in place of its old one, or else at its end, in the text's own line ends."""
    line_end = found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"
    section, lines = section.replace("\n", line_end), lines_of(text)
    if place := find_section(text):
        return "".join([*lines[: place[0]], section, *lines[place[1] :]])
    gap = line_end * (0 if not text or text.endswith(2 * line_end) else 1 if text.endswith(line_end) else 2)
    whole = text + gap + section
    if find_section(whole) is None:
        raise HotwashError("it ends inside a code block or a comment that is never closed")
    return whole


def _refuse_to_hide_agents_md(file: Path) -> None:
    if file.name.lower() not in (*CLAUDES_FILES, "agents.override.md"):
        return
    folder = file.absolute().parent.resolve()
    folder = folder.parent if folder.name == ".claude" else folder
    root = repository_root(folder) or folder
    for place in (it for it in (folder, *folder.parents) if it.is_relative_to(root) and it.is_dir()):
        for teams in (it for it in place.iterdir() if it.name.lower() == "agents.md"):
            raise HotwashError(
                f"A new {file.name} would hide {teams}, which agents read only where there is none. "
                "Export to that file instead."
            )


def _replace(target: Path, content: bytes) -> None:
    """Write a file so that readers see the old one or the new one, never a part."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{os.getpid()}.new")
    try:
        draft.write_bytes(content)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
