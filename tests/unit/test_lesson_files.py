import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from hotwash.errors import HotwashError
from tests.support.instruction_files import CLAUDE_MD, NOTE, RULES, SAVED_AS
from workers.interfaces.cli.lesson_files.gathering import gather, missing
from workers.interfaces.cli.lesson_files.writing import skill_file, write_into
from workers.lessons.commands.compiling import compile_rule
from workers.lessons.files import labels
from workers.lessons.files.items import Item
from workers.lessons.files.matching import pair_up
from workers.lessons.files.reading import read_file
from workers.lessons.files.section import BEGIN, END, read_section, write_section

SECTION = write_section([Item(text="Never deploy on a Friday.", kind="guardrail")])


def texts(markdown, name="CLAUDE.md"):
    contents = read_file(name, markdown)
    assert not contents.errors
    return [it.text for it in contents.items]


def read_saved(path, content):
    path.write_bytes(content)
    [file] = gather(path).files
    contents = read_file(file["path"], file["text"])
    assert not contents.errors
    return [(it.text, it.when_to_use) for it in contents.items]


@pytest.mark.parametrize(
    ("name", "markdown", "expected"),
    [
        ("CLAUDE.md", "# Shop\n## Never\n- Use pip\n## Git\n- Sign each commit", [None, "Git"]),
        ("AGENTS.md", "# Style\n- Use tabs\n# Git\n## Tags\n- Sign each tag", ["Style", "Git: Tags"]),
        ("AGENTS.md", "## Git\n### Tags\n- Sign each tag", ["Git: Tags"]),
        (".claude/rules/git.md", "# Git\n## Never\n- Amend a commit", ["Git"]),
    ],
)
def test_a_title_that_names_the_project_does_not_say_when_a_rule_applies(name, markdown, expected):
    assert [it.when_to_use for it in read_file(name, markdown).items] == expected


@pytest.mark.parametrize("variant", SAVED_AS)
def test_a_file_gives_the_same_lessons_however_it_was_saved(variant, tmp_path):
    save = SAVED_AS[variant]
    assert read_saved(tmp_path / "CLAUDE.md", save(CLAUDE_MD)) == RULES
    guidance = "Set `lock_timeout` before each migration.\nKeep it under 5 s"
    assert read_saved(tmp_path / "note.md", save(NOTE)) == [(guidance, "The café's deploy hung")]
    exported = write_section([Item(text="Keep the café's *menu* short.", when_to_use="Menus"), Item(text="Use uv")])
    if variant == "typed-bullets":
        assert "no `- ` item" in read_file("LESSONS.md", save(exported).decode()).errors[0].text
        return
    assert read_saved(tmp_path / "LESSONS.md", save(exported)) == [
        ("Keep the café's *menu* short.", "Menus"),
        ("Use uv", None),
    ]


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("## Don’t\n- Mock the database", ["Don't mock the database"]),
        ("## 🚫 What NOT to do\n1. Mock the database", ["Don't mock the database"]),
        ("## Forbidden commands\n- `git clean -fd`", ["Never use `git clean -fd`"]),
        ("## Avoid\n- Global state\n- Using threads", ["Avoid: Global state", "Avoid using threads"]),
        ("## Never\n### Git\n- Amend a commit\n## Style\n- Use tabs", ["Never amend a commit", "Use tabs"]),
        ("## Never\n- Use pip\n### Exceptions\n- Use pip in CI", ["Never use pip", "Exceptions: Use pip in CI"]),
        ("## Never\n- Use pip\n- Use uv instead", ["Never use pip", "Use uv instead"]),
        ("## Never\n- Use pip\n\nRun the script.", ["Never use pip"]),
        ("## Never\n\nUse pip.\n\nEdit the lock file.", ["Never use pip.", "Never edit the lock file."]),
        ("## Never\n```sh\ngit clean -fd\n```", ["Never use `git clean -fd`"]),
        ("## Never\n- In CI, use pip\n- Keys must not be logged", ["In CI, never use pip", "Keys must not be logged"]),
        ("## Conventions\n### Views\n- One view per file", ["One view per file"]),
        ("## Roadmap\n- [ ] Add a dark theme", []),
        ("## Before a commit\n- [ ] The build passes", ["Before a commit: The build passes"]),
        ("## Dos and don'ts\n- Use uv", ["Use uv"]),
        ("**Do:**\n- Use uv\n**Don't:**\n- Use pip", ["Use uv", "Don't use pip"]),
        ("**Never**\n- Use pip\n\nTesting:\n- Use pytest", ["Never use pip", "Testing: Use pytest"]),
        ("NEVER\n- Use pip\nALWAYS\n- Use uv", ["Never use pip", "Always use uv"]),
        ("- Never:\n  - Use pip\n- Use uv", ["Never use pip", "Use uv"]),
        ("- Never:\n - Use pip\n- Always:\n - Use uv", ["Never use pip", "Always use uv"]),
        ("<never>\n- Use pip\n</never>\n- Use uv", ["Never use pip", "Use uv"]),
        ("<details><summary>Never</summary>\n\n- Use pip\n</details>", ["Never use pip"]),
        ("❌ Use print for logs\n✅ Use the logger", ["Don't use print for logs", "Use the logger"]),
        ("In tests, never:\n- Use sleep", ["In tests: Never use sleep"]),
        ("Avoid these when testing:\n- Use sleep", ["When testing: Don't use sleep"]),
        ("## Testing don'ts\n- Use sleep", ["Testing: Don't use sleep"]),
        ("Never run these commands:\n- `git clean -fd`", ["Never run `git clean -fd`"]),
        ("The lock is fragile. Never:\n- Edit it", ["Never edit it"]),
        ("Never do any of the following.\n\n- Edit the lock", ["Never edit the lock"]),
        ("## Ask first\n- Add a dependency", ["Ask first: Add a dependency"]),
        ("## Anti-patterns\n- Catching everything", ["Anti-patterns: Catching everything"]),
        ("## Never commit keys\n- Use the vault", ["Never commit keys: Use the vault"]),
        ("## 禁止\n- 直接推送到主分支", ["禁止: 直接推送到主分支"]),
        ("| Instead of | Use |\n|-|-|\n| `grep` | `rg` |", ["Instead of `grep`, use `rg`"]),
        ("| Service | Port |\n|-|-|\n| api | 80 |", []),
        ("## Release steps\n1. Bump the version\n2. Tag it", ["Release steps:\n1. Bump the version\n2. Tag it"]),
        ("Document each change. Include:\n- What\n- Why", ["Document each change. Include:\n- What\n- Why"]),
        ("Prefer guards.\n\nBad:\n```\nif a: b()\n```", ["Prefer guards.\nBad: `if a: b()`"]),
        ("Use this:\n```\n# Never\n- <!-- x -->\n```", ["Use this:\n```\n# Never\n- <!-- x -->\n```"]),
        ("- ~~Use tabs~~\n<!--\n- Use spaces\n-->", []),
        ("- Keep __init__.py and src/*/x/*.py in <dir>", ["Keep __init__.py and src/*/x/*.py in <dir>"]),
        ("Build output is in `dist/`. The app has two parts.", []),
        ("---\npaths: [src/api/*]\n---\n- Use the router", ["In src/api/*: Use the router"]),
    ],
)
def test_a_rule_means_alone_what_it_meant_in_its_file(markdown, expected):
    assert texts(markdown) == expected


def test_a_subfolders_rules_name_it():
    assert texts("- Never run `npm test`", "web/AGENTS.md") == ["In web/: Never run `npm test`"]


def test_an_exception_that_names_no_command_compiles():
    assert not compile_rule("Run `make test` last. `FastSuite` is the exception.").matches


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        (
            "---\nname: x\n---\nUse a real database.\n\n**Why:** Mocks must have hidden a fault.",
            "Use a real database.\nWhy: Mocks must have hidden a fault.",
        ),
        ("---\nname: x\n---\n## Problem\nYou must wait.\n## Fix\nThe pool needs 20 slots.", "The pool needs 20 slots."),
        ("---\nname: x\n---\nIt broke.\n## Lessons\n### Don't\n- Share the pool", "Don't share the pool"),
        ("---\nname: x\n---\n## Guidance\n### 1. Pin the image\nTags move.", "Pin the image: Tags move."),
        ("---\nname: x\n---\n# What to avoid in CI\n## Guidance\n- Pin the image", "Pin the image"),
        ("---\nid: 1\n---\n# Never share the pool\nIt broke on Tuesday.", "Never share the pool"),
        ("---\nRule: Pin the image.\n---\nIt broke. Use care.", "Pin the image."),
        ("---\ndescription: Billing is in Lisbon\n---\nThey moved.", "Billing is in Lisbon"),
    ],
)
def test_a_note_is_told_by_its_guidance(note, expected):
    assert texts(note, "note.md") == [expected]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.md", "---\ntitle: a: b\n---\nUse uv.", "not valid YAML at line 2"),
        ("a.md", "---\ntitle: a\nUse uv.", "no closing ---"),
        ("a.md", f"{BEGIN}\n\n- Use uv\n", END),
        ("a.md", f"{BEGIN}\n\n## Never\n\n- Use uv\n\n{END}", "line 3 is among exported"),
        ("a.md", "<<<<<<< ours\n- Use uv\n=======\n- Use pip\n>>>>>>> theirs\n", "merge conflict"),
        pytest.param("a.md", "x" * 1_000_001, "1,000,000 characters", id="long"),
        ("a.jsonl", '{"rule": "Use uv", "status": "paused"}', "status"),
        ("a.jsonl", '{"title": "Use uv"}', "no 'rule', 'content' or 'text'"),
        ("a.jsonl", '{"rule": "Use', "not valid JSON"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(name, text, cause):
    contents = read_file(name, text)
    assert not contents.items
    assert cause in contents.errors[0].text


def test_records_are_read_leniently_and_name_an_unknown_field():
    records = [
        {"ID": 7, "Rule": "Use uv", "Trigger Condition": "Installing", "status": "Archived", "tagz": []},
        {"content": "The pool is small.", "when_to_use": {"conditions": ["a timeout", "503"], "category": "db"}},
    ]
    contents = read_file("a.jsonl", "\r\n\r\n".join(map(json.dumps, records)))
    assert [(it.old_id, it.kind, it.when_to_use, it.status) for it in contents.items] == [
        ("7", "guardrail", "Installing", "retired"),
        (None, "reasoning", "a timeout; 503", "active"),
    ]
    assert contents.warnings == ["unknown field 'tagz' was left out; the nearest known one is 'tags'"]


def test_a_changed_rule_is_paired_only_where_that_is_plain():
    def pairs(before, now):
        return pair_up([Item(text=it) for it in before], [Item(text=it) for it in now])

    assert pairs(["Use uv", "Wrap lines at 80 columns"], ["Wrap lines at 99 columns", "use uv."]) == {0: 1, 1: 0}
    assert pairs(["Never edit a.py by hand", "Never edit b.py by hand"], ["Never edit c.py by hand"]) == {}


_PIECES = [
    *"`*_-+#>|[]()<&\\!~=:@. \n1é",
    "```",
    "\n\n",
    "\n- ",
    "<!--",
    "-->",
    END,
    "<br>",
    "&amp;",
    "When: ",
    "Use x",
]
_MARKDOWN = st.lists(st.sampled_from([*_PIECES, "Never", "---\n", "\n  ", "❌ ", "|-|\n"]), max_size=25).map("".join)


@settings(max_examples=60)
@given(_MARKDOWN)
def test_any_markdown_is_read_or_refused(text):
    for name in ("CLAUDE.md", "note.md"):
        contents = read_file(name, text if name == "CLAUDE.md" else f"---\na: b\n---\n{text}")
        assert all(it.text.strip() and it.line >= 1 for it in contents.items)


@settings(max_examples=60)
@given(_MARKDOWN.map(str.strip).filter(bool))
def test_a_lessons_text_stays_text_in_an_export(text):
    section = write_section([Item(text=text, when_to_use=text)])
    [item] = read_section(section, first_line=1).items
    assert (item.text, item.when_to_use) == (text, text)
    tokens = MarkdownIt().parse(section)
    assert [it.type for it in tokens] == [
        it.type for it in MarkdownIt().parse(write_section([Item(text="a", when_to_use="b")]))
    ]
    assert {part.type for it in tokens for part in it.children or ()} <= {"text", "code_inline", "html_inline"}


@pytest.mark.parametrize("variant", ["clean", "bom", "utf-16", "windows", "no-final-newline"])
def test_an_export_leaves_the_rest_of_a_file_alone(variant, tmp_path):
    file, before = tmp_path / "AGENTS.md", SAVED_AS[variant](f"# Café\n\n```\n{BEGIN}\n```\n")
    file.write_bytes(before)
    file.chmod(0o640)
    assert write_into(file, write_section([Item(text="Use uv")]))
    assert write_into(file, SECTION)
    assert not write_into(file, SECTION)
    assert file.read_bytes().startswith(before)
    assert file.stat().st_mode & 0o777 == 0o640
    assert read_saved(file, file.read_bytes()) == [("Never deploy on a Friday.", None)]


def test_an_export_keeps_what_follows_its_section_and_a_link(tmp_path):
    (tmp_path / "AGENTS.md").write_text(f"Above\n\n{write_section([])}Below\n")
    (tmp_path / "CLAUDE.md").symlink_to("AGENTS.md")
    write_into(tmp_path / "CLAUDE.md", SECTION)
    assert (tmp_path / "AGENTS.md").read_text() == f"Above\n\n{SECTION}Below\n"


@pytest.mark.parametrize("name", ["CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", "web/CLAUDE.md"])
def test_an_export_never_hides_agents_md(name, tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / "AGENTS.md").write_text("- Use uv\n")
    with pytest.raises(HotwashError, match="would hide"):
        write_into(tmp_path / name, SECTION)
    assert not (tmp_path / name).exists()


@pytest.mark.parametrize("text", ["```\nnever closed\n", f"{BEGIN}\n\nMy own words\n"])
def test_an_export_refuses_a_file_where_its_section_has_no_clear_place(text, tmp_path):
    (file := tmp_path / "a.md").write_text(text)
    with pytest.raises(HotwashError, match="left alone"):
        write_into(file, SECTION)
    assert file.read_text() == text


def test_a_skill_has_its_folders_name_and_can_be_imported(tmp_path):
    file, opening = skill_file(tmp_path / "team-lessons")
    write_into(file, SECTION, opening=opening)
    assert yaml.safe_load(file.read_text().split("---")[1])["name"] == "team-lessons"
    assert texts(file.read_text(), "SKILL.md") == ["Never deploy on a Friday."]
    with pytest.raises(HotwashError, match="lower-case"):
        skill_file(tmp_path / "Team Lessons")


@pytest.mark.parametrize(
    ("claude_md", "hosts"),
    [(None, ["claude-code", "codex"]), ("- Use uv", ["codex"]), ("@AGENTS.md\n", ["claude-code", "codex"])],
)
def test_claude_code_loads_agents_md_only_in_place_of_its_own_file(claude_md, hosts, tmp_path):
    (tmp_path / "AGENTS.md").write_text("- Use uv")
    if claude_md:
        (tmp_path / "CLAUDE.md").write_text(claude_md)
    assert gather(tmp_path / "AGENTS.md").files[0]["loaded_by"] == hosts


def test_of_a_whole_repository_only_instruction_files_are_read(tmp_path):
    for name in (".git/HEAD", "README.md", "AGENTS.md", "web/CLAUDE.md", "node_modules/x/CLAUDE.md"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("- Use uv")
    (tmp_path / "CLAUDE.md").write_bytes("- Не трогай это".encode("cp1251"))
    gathered = gather(tmp_path)
    assert [it["path"] for it in gathered.files] == ["AGENTS.md", "web/CLAUDE.md"]
    assert [(it.file, "UTF-8" in it.reason) for it in gathered.rejected] == [("CLAUDE.md", True)]
    assert missing(tmp_path, ["README.md", "CLAUDE.md", "gone.md"]) == ["gone.md"]


@pytest.mark.parametrize(("is_such", "word"), [(labels.forbids, "donts"), (labels.asks, "must")])
def test_a_label_that_repeats_a_word_is_judged_by_its_last(is_such, word):
    # A pattern that could read the word in two ways would never end here.
    assert (is_such(f"{word} " * 200 + "here"), is_such(f"{word} " * 200 + "cake")) == (True, False)
