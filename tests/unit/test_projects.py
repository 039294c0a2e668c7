"""The name of a folder's project."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hotwash.projects import project_of_folder, repository_project


def repository(folder, config=""):
    (folder / ".git").mkdir(parents=True, exist_ok=True)
    (folder / ".git" / "config").write_text(config)
    return str(folder)


@settings(max_examples=50)
@given(
    st.sampled_from(["git@{}:", "{}:", "ssh://git@{}:2222/", "https://{}/", "https://me:p@ss@{}:8443/", "git://{}/"]),
    st.sampled_from(["example.test", "Example.Test"]),
    st.sampled_from(["acme/shop", "acme/team/shop.js"]),
    st.sampled_from(["", ".git", "/", ".git/"]),
    st.sampled_from(["\turl = {}\n", 'URL="{}" # ours\r\n']),
)
def test_every_form_of_a_remote_gives_one_name(tmp_path, form, host, path, ending, line):
    config = '[remote "fork"]\nurl = git@other.test:a/b\n[remote "origin"]\n' + line.format(
        form.format(host) + path + ending
    )
    assert project_of_folder(repository(tmp_path, config)) == f"example.test/{path}"


def test_with_no_origin_the_first_remote_names_it(tmp_path):
    config = '[submodule "a"]\nurl = git@a.test:a\n[remote "up"]\nurl = git@b.test:b\n[remote "z"]\nurl = git@c.test:c'
    assert project_of_folder(repository(tmp_path, config)) == "b.test/b"


@pytest.mark.parametrize("config", ["", '[remote "origin"]\nurl = ../other', '[remote "origin"]\nurl = file:///a/b'])
def test_with_no_remote_on_a_host_its_folder_names_it(tmp_path, config):
    assert project_of_folder(repository(tmp_path, config)) == str(tmp_path)


def test_worktrees_and_subfolders_share_a_name_and_a_submodule_has_its_own(tmp_path, program):
    def git(*arguments):
        settings = ["-c", "user.name=a", "-c", "user.email=a@example.test", "-c", "protocol.file.allow=always"]
        subprocess.run([program("git"), *settings, *arguments], check=True, capture_output=True)

    for name in ("shop", "lib"):
        git("init", name)
        git("-C", name, "commit", "--allow-empty", "--no-gpg-sign", "-m", "Start")
    git("-C", "shop", "worktree", "add", "../fix")
    git("-C", "shop", "submodule", "add", "../lib")
    (tmp_path / "fix" / "src").mkdir()
    assert [project_of_folder(it) for it in ("shop", "fix/src")] == [str(tmp_path / "shop")] * 2
    git("-C", "shop/lib", "remote", "set-url", "origin", "https://example.test/lib.git")
    assert project_of_folder("shop/lib") == "example.test/lib"


def test_a_folder_outside_a_repository_or_one_that_is_gone_is_named_by_its_path(tmp_path):
    gone = f"{repository(tmp_path / 'shop')}/gone"
    for folder in (str(tmp_path), gone):
        assert (project_of_folder(folder), repository_project(folder)) == (folder, None)
