import json
import re

import pytest

from hotwash import Client, HotwashError, ServiceUnavailable
from hotwash.discovery import locate
from tests.support.up import ROOT
from workers.settings import Settings, read_settings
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
    [("prot = 1", "Did you mean 'port'"), ("port = 'x'", "port: 'x'"), ("port =", "Cannot read the settings")],
)
def test_a_bad_setting_is_named(tmp_path, content, names):
    (tmp_path / "hotwash.toml").write_text(content)
    with pytest.raises(HotwashError, match=names):
        read_settings()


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
    with pytest.raises(ServiceUnavailable, match="hotwash up"):
        Client().publish({"goal_id": "g", "title": "t"})


def test_the_docs_list_every_setting():
    documented = set(re.findall(r"^\| `HOTWASH_(\w+)`", (ROOT / "docs/settings.md").read_text(), re.MULTILINE))
    assert documented == {name.upper() for name in Settings.model_fields}
