"""Tell a file's format from its name and its opening, and read its lessons."""

import re
import textwrap
from pathlib import PurePosixPath

from hotwash.errors import HotwashError
from hotwash.fields import MAX_NAME_LENGTH
from hotwash.redaction import redact_json
from workers.judgement.words import is_placeholder
from workers.lessons.files.hosts import (
    AGENTS_FILES,
    CLAUDES_FILES,
    JSON,
    MARKDOWN,
    folder_governed,
    is_instruction_file,
)
from workers.lessons.files.instructions import read_instructions
from workers.lessons.files.items import MAX_ITEM_LENGTH, Contents, Item, Remark
from workers.lessons.files.notes import field_of, read_note, split_front_matter
from workers.lessons.files.records import read_json_lines
from workers.lessons.files.section import find_section, lines_of, read_section

MAX_MARKDOWN_LENGTH, MAX_LESSONS_IN_A_FILE = 1_000_000, 20_000
_OPENS_AS_JSON = re.compile(r"\s*(?:\[\s*)?\{")


def read_file(path: str, text: str, *, is_in_a_folder: bool = False, ignore_projects: bool = False) -> Contents:
    """Return a file's lessons, masked and each once. In a folder, plain Markdown is no note, and is passed over."""
    text = re.sub(r"(?<!\r)\r+\n|\r", "\n", text.replace("\ufeff", "")).rstrip("\x1a")
    suffix = PurePosixPath(path).suffix.lower()
    try:
        if "\0" in text:
            raise HotwashError("it is not text")
        if suffix in JSON or (suffix not in MARKDOWN and _OPENS_AS_JSON.match(text)):
            contents = read_json_lines(text)
        else:
            contents = _read_markdown(path, text, is_in_a_folder=is_in_a_folder)
        if len(contents.items) > MAX_LESSONS_IN_A_FILE:
            raise HotwashError(f"it has over {MAX_LESSONS_IN_A_FILE:,} lessons, which is the limit; split it")
    except HotwashError as error:
        return Contents(errors=[Remark(1, str(error))])
    left_out = {"project"} if ignore_projects else set()
    for place, item in enumerate(contents.items):
        masked = redact_json(item.model_dump(mode="json", exclude=left_out, exclude_defaults=True))
        contents.items[place] = Item.model_validate({**masked, "line": item.line})
    return _each_once(contents)


def _read_markdown(path: str, text: str, *, is_in_a_folder: bool) -> Contents:
    if len(text) > MAX_MARKDOWN_LENGTH:
        raise HotwashError(f"it has over {MAX_MARKDOWN_LENGTH:,} characters, which is the limit for Markdown")
    if re.search(r"(?m)^<{7} .*\n(?s:(?!^<{7} ).){0,20000}?^={7}$", text):
        raise HotwashError("it has an unresolved merge conflict")
    split, exported = split_front_matter(textwrap.dedent(text.replace("\xa0", " "))), None
    body = split.body
    if found := find_section(body):
        (start, end), lines = found, lines_of(body)
        exported = read_section("".join(lines[start:end]), first_line=split.first_line + start)
        body = "".join([*lines[:start], "\n" * (end - start), *lines[end:]])
    elif not is_instruction_file(path):
        if split.fields is not None:
            return read_note(split)
        if is_in_a_folder:
            return Contents(skipped=[Remark(1, "it has no front matter; name the file to import it rule by rule")])
    scope = field_of(split.fields or {}, "paths", "globs") or folder_governed(path)
    is_general = PurePosixPath(path).name.lower() in (*CLAUDES_FILES, *AGENTS_FILES)
    contents = read_instructions(body, first_line=split.first_line, scope=scope, is_general=is_general)
    if exported:
        contents.items += exported.items
    return contents


def _each_once(contents: Contents) -> Contents:
    """Drop filler, repeats and what is too long. Of two that say the same, an active one is kept."""
    kept: dict[str, Item] = {}
    for item in sorted(contents.items, key=lambda it: it.status != "active"):
        if not item.text or is_placeholder(item.text):
            contents.skipped.append(Remark(item.line, "it states no lesson"))
        elif len(item.text) + len(item.when_to_use or "") > MAX_ITEM_LENGTH:
            contents.errors.append(
                Remark(item.line, f"it has over {MAX_ITEM_LENGTH:,} characters, the limit for a lesson")
            )
        elif max(map(len, [item.category, item.project or "", *item.tags])) > MAX_NAME_LENGTH:
            contents.errors.append(
                Remark(item.line, f"its category, project or tag has over {MAX_NAME_LENGTH} characters")
            )
        elif (first := kept.setdefault(item.wording, item)) is not item:
            contents.skipped.append(Remark(item.line, f"it repeats line {first.line}"))
    contents.items = sorted(kept.values(), key=lambda it: it.line)
    return contents
