import pytest

from tests.support.diary import Diary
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
