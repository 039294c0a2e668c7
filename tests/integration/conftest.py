import pytest
from typer.testing import CliRunner

from tests.support.bench import TOKEN
from tests.support.diary import Diary
from workers.interfaces.cli.app import _build
from workers.store import clock


@pytest.fixture
def make_diary(make_bench, monkeypatch):
    def make(**settings):
        diary = Diary(make_bench(**{"timezone": "UTC", **settings}))
        monkeypatch.setattr(clock, "now", lambda: diary.now)
        return diary

    return make


@pytest.fixture
def diary(make_diary):
    return make_diary()


@pytest.fixture
def hotwash(served, monkeypatch):
    """Run a command in this process, and return what it printed."""
    monkeypatch.setenv("HOTWASH_URL", served)
    monkeypatch.setenv("HOTWASH_TOKEN", TOKEN)

    def run(*arguments, status=0):
        result = CliRunner().invoke(_build(arguments[:1]), arguments, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return run
