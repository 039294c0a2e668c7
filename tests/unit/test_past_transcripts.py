"""Finding and reading old transcripts, and naming their projects."""

import json
import random

import pytest

from tests.support.claude_code import agent, append, user
from workers.interfaces.cli.sessions import claude_code, transcripts
from workers.interfaces.cli.sessions.finding import files_in, reader_for
from workers.interfaces.cli.sessions.projects import is_a_missing_folder, project_of_past
from workers.interfaces.cli.sessions.transcripts import TranscriptFile

JUNK = ['{"type": "user", "mess', "[1, 2]", "plain words", "[" * 5000, "\0\0\0", json.dumps({"long": "x" * 30_000})]


@pytest.mark.parametrize("seed", range(20))
def test_every_whole_line_is_read_and_every_other_is_named_however_the_file_was_saved(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(transcripts, "MAX_LINE_LENGTH", 10_000)
    chance, end = random.Random(seed), random.Random(seed).choice(["\n", "\r\n"])
    good = [json.dumps({"n": n, "text": "naïve \u2028 字"}, ensure_ascii=False) for n in range(12)]
    lines = chance.sample([*good, *JUNK, "", " "], 15)
    tail = chance.choice(["", '{"n": 9'])
    encoding = chance.choice(["utf-8", "utf-8-sig", "utf-16"])
    (path := tmp_path / "a.jsonl").write_bytes((end.join(lines) + end + tail).encode(encoding))

    file = TranscriptFile(path)
    assert [it["n"] for it in file.entries()] == [json.loads(it)["n"] for it in lines if it in good]
    assert file.damaged == [number for number, it in enumerate(lines, start=1) if it in JUNK]
    assert file.ends_mid_line == bool(tail)


@pytest.mark.parametrize(
    "entry",
    [{"goal_id": "g", "title": "Deploy"}, {"role": "user", "content": "Hi"}, {"type": ["user"]}, {"type": "user"}],
)
def test_other_json_lines_are_no_hosts(entry):
    assert reader_for([entry]) is None


def test_a_linked_folder_is_entered_once(tmp_path):
    append(tmp_path / "a" / "one.JSONL", user("Hi"))
    (tmp_path / "a" / "notes.md").touch()
    (tmp_path / "a" / "up").symlink_to(tmp_path)
    (tmp_path / "b").symlink_to(tmp_path / "a")
    assert list(files_in(tmp_path, pytest.fail)) == [tmp_path / "a" / "one.JSONL"]


def test_a_session_starts_in_the_folder_that_its_transcript_is_kept_under(tmp_path):
    append(path := tmp_path / "-src-my-shop" / "s.jsonl", user("Go on", cwd="/src/my.shop/web"), agent("Done."))
    assert claude_code.READER.read(TranscriptFile(path), tmp_path / "home").folder == "/src/my.shop"


def test_a_folder_that_is_gone_has_its_remote_or_the_repository_around_it_or_its_path(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for folder, name in ((tmp_path, "dotfiles"), (tmp_path / "shop", "shop")):
        (folder / ".git").mkdir(parents=True)
        (folder / ".git" / "config").write_text(f'[remote "origin"]\nurl = git@example.com:acme/{name}.git\n')
    assert project_of_past(f"{tmp_path}/shop", "git@example.com:acme/old.git") == "example.com/acme/shop"
    assert project_of_past(f"{tmp_path}/shop/.claude/worktrees/fix") == "example.com/acme/shop"
    assert project_of_past(f"{tmp_path}/blog", "https://example.com/acme/blog.git") == "example.com/acme/blog"
    paths = [f"{tmp_path}/blog", "C:\\src\\blog"]
    assert [project_of_past(it) for it in (*paths, "")] == [*paths, None]
    assert [is_a_missing_folder(it) for it in (*paths, str(tmp_path), "example.com/a")] == [True, True, False, False]
