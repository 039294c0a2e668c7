import json

import pytest

from hotwash import HotwashError
from workers.interfaces.cli.backlog_files import read_backlog

MARKDOWN = """# Backlog

Some words that are no goal.

- [x] Pick a host
- [ ] Write the
  café's menu
  - with prices
1. Print it

```
- not this
```
"""
ROWS = [
    {"id": 1, "title": "Pick a host", "status": "Done"},
    {"id": 2, "title": "Write the café's menu", "priority": "high"},
    {"id": 3, "title": "Print it", "depends_on": [1, 2]},
]
CSV = """My backlog
ID;Title;Status;Priority;Depends on
1;Pick a host;closed;;
2;Write the café's menu;;High;
3;Print it;;;1, 2
"""


def read(text, name, encoding="utf-8", warnings=None):
    return read_backlog(text.encode(encoding), name=name, warn=(warnings if warnings is not None else []).append)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", MARKDOWN),
        ("a.csv", CSV),
        ("a.json", json.dumps(ROWS, indent=1)),
        ("-", "\n".join(map(json.dumps, ROWS))),
    ],
)
def test_each_form_gives_the_unfinished_goals_however_it_was_saved(name, text, newline, encoding):
    goals, done = read(text.replace("\n", newline), name, encoding)
    assert ([it.title for it in goals], done) == (["Write the café's menu", "Print it"], 1)
    if name == "a.md":
        assert (goals[0].description, goals[1].key) == ("- with prices", "Print it")
    else:
        assert (goals[0].priority, goals[1].blocked_by) == ("HIGH", ["2"])


@pytest.mark.parametrize(("name", "text"), [("a.txt", "# Today\nSweep\n\nMop\n"), ("a.json", '["Sweep", "Mop"]')])
def test_bare_titles(name, text):
    assert [it.title for it in read(text, name)[0]] == ["Sweep", "Mop"]


@pytest.mark.parametrize(
    ("name", "text", "problem"),
    [
        ("a.jsonl", '{"title": "A"}\n{"title": "B", "priority": 1}', "line 2: priority"),
        ("a.jsonl", '{"name": "A"}', "title is required"),
        ("a.csv", "name\nA", "No header row names"),
        ("a.md", "Only prose.", "holds no goals"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(name, text, problem):
    with pytest.raises(HotwashError, match=problem):
        read(text, name)


def test_an_unknown_field_is_named():
    read('{"title": "A", "blocked": "B"}', "a.json", warnings=(warnings := []))
    assert warnings == ["unknown field 'blocked' was left out; the nearest known one is 'blocked_by'"]
