import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hotwash import Client, HotwashError, ServiceUnavailable
from hotwash.discovery import locate
from tests.support.up import ROOT
from workers.settings import Settings, misspelt_variables, read_settings
from workers.store.engine import database_url

LOCAL = {"url": "http://127.0.0.1:1", "token": "local-token", "redis_url": "redis://127.0.0.1:2"}


@pytest.fixture
def home(tmp_path):
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


def test_the_environment_beats_the_local_file_which_beats_the_homes(home, tmp_path, monkeypatch):
    (home / "hotwash.toml").write_text("port = 1\nflower_port = 1\nredis_port = 1")
    (tmp_path / "hotwash.toml").write_bytes("PORT = 2\r\nflower-port = '2'".encode("utf-16"))
    monkeypatch.setenv("HOTWASH_PORT", "3")
    settings = read_settings()
    assert (settings.port, settings.flower_port, settings.redis_port) == (3, 2, 1)


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("prot = 1", "Did you mean 'port'"),
        ("port = 'x'", "port: 'x'"),
        ("port =", "Cannot read the settings"),
        ("port = " + "[" * 2000, "Cannot read the settings"),
        ("port = 1\nPORT = 2", "'port' twice"),
        ("keep_traces_days = true", "keep_traces_days: True"),
        (f"goals_per_day = {2**63}", "goals_per_day"),
        ("settle_seconds = nan", "settle_seconds"),
        ('host = "a\\u0000"', "NUL"),
        ("allowed_roots = ['~no-such-user/x']", "unknown user"),
        ("watched_paths = \"['a', 'b']\"", "not a JSON array"),
        ("token = 12345678901234567890", r"token: '\[REDACTED\]'"),
    ],
    ids=lambda it: it[:30],
)
def test_a_bad_setting_is_named(tmp_path, content, names):
    (tmp_path / "hotwash.toml").write_text(content)
    with pytest.raises(HotwashError, match=names):
        read_settings()


@pytest.mark.parametrize(
    ("name", "written", "expected"),
    [
        ("host", "0.0.0.0\r", "0.0.0.0"),
        ("llm", " ", None),
        ("timezone", "europe/berlin", "Europe/Berlin"),
        ("watched_paths", '[ "a b", "c" ]', ("a b", "c")),
        ("watched_paths", "a , b", ("a", "b")),
        ("allowed_hosts", "[::1]:80", ("[::1]:80",)),
    ],
)
def test_a_variable_and_the_file_read_a_value_alike(tmp_path, monkeypatch, name, written, expected):
    (tmp_path / "hotwash.toml").write_text(f"{name} = {json.dumps(written)}")
    assert getattr(read_settings(), name) == expected
    (tmp_path / "hotwash.toml").unlink()
    monkeypatch.setenv(f"HOTWASH_{name.upper()}", written)
    assert getattr(read_settings(), name) == expected


def test_a_folder_with_a_space_in_its_name_is_one_root(tmp_path, monkeypatch):
    (folder := tmp_path / "My Files").mkdir()
    monkeypatch.setenv("HOTWASH_ALLOWED_ROOTS", str(folder))
    assert read_settings().allowed_roots == (str(folder),)


def test_a_misspelt_variable_gets_a_warning(monkeypatch):
    monkeypatch.setenv("HOTWASH_DATABSE_URL", "postgresql://db/x")
    monkeypatch.setenv("HOTWASH_API_SERVICE_HOST", "10.0.0.1")
    assert list(misspelt_variables()) == ["HOTWASH_DATABSE_URL has no effect. Did you mean HOTWASH_DATABASE_URL?"]


@settings(max_examples=100)
@given(
    st.sampled_from(list(Settings.model_fields)), st.text('a1 ,.~/:["]\0', max_size=6) | st.integers() | st.booleans()
)
def test_any_setting_is_refused_clearly_or_reaches_a_child_unchanged(tmp_path, name, value):
    (tmp_path / "hotwash.toml").write_text(f"{name} = {json.dumps(value)}")
    with pytest.MonkeyPatch.context() as patch:
        try:
            own = read_settings()
        except HotwashError as error:
            own = str(error)
        if isinstance(own, str):
            assert name in own
            return
        (tmp_path / "hotwash.toml").unlink()
        for variable, text in own.as_environment().items():
            patch.setenv(variable, text)
        assert read_settings() == own


@pytest.mark.parametrize("url", ["mysql://u:hunter2@db/x", "sqlite://", "nonsense"])
def test_an_unusable_database_url_is_refused_without_its_password(home, url):
    with pytest.raises(HotwashError, match="HOTWASH_DATABASE_URL") as refusal:
        database_url(Settings(home=home, database_url=url))
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({}, tuple(LOCAL.values())),
        ({"token": "mine"}, (LOCAL["url"], "mine", None)),
        ({"redis_url": "redis://other"}, (LOCAL["url"], "local-token", "redis://other")),
        ({"url": "http://other", "token": "mine"}, ("http://other", "mine", None)),
        ({"url": "http://other"}, ("http://other", None, None)),  # The local token never goes elsewhere.
    ],
)
def test_finding_the_service(home, arguments, expected):
    (home / "service.json").write_text(json.dumps(LOCAL))
    address = locate(**arguments)
    assert (address.url, address.token, address.redis_url) == expected


def test_with_no_service_the_client_says_how_to_start_one():
    with pytest.raises(ServiceUnavailable, match="hotwash start"):
        Client().publish({"goal_id": "g", "title": "t"})


def test_the_docs_list_every_setting():
    documented = set(re.findall(r"^\| `HOTWASH_(\w+)`", (ROOT / "docs/settings.md").read_text(), re.MULTILINE))
    assert documented == {name.upper() for name in Settings.model_fields}
