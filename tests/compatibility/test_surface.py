"""All that a release offered is still offered, and nothing more is required."""

import pytest

from tests.compatibility.surface import survey
from tests.compatibility.surface.listing import REQUIRED, UNSEEN, as_text, breaks, collect, from_text

DECLARED = ("exports", "commands", "settings", "tasks", "schedules")
PRINTED = ("json output",)


def assert_nothing_breaks(release, today, is_in_part):
    released = {path: it for path, it in from_text(release.read("surface.txt").decode()).items() if is_in_part(path[0])}
    assert released
    found = breaks(released, today)
    assert not found, "\n".join([f"Programs written against {release.folder.name} would break:", *found])


@pytest.mark.filterwarnings("ignore:(?s).*'queue' task attribute")  # Celery says this of each task that it binds.
def test_exports_commands_settings_and_tasks_stay(release):
    assert_nothing_breaks(release, survey.declared(), lambda section: section in DECLARED)


def test_routes_mcp_tools_metrics_and_tables_stay(release, tmp_path, redis_server):
    today = survey.served(release, tmp_path, redis_server)
    assert_nothing_breaks(release, today, lambda section: section not in DECLARED + PRINTED)


def test_the_fields_of_json_output_stay(release, tmp_path, redis_server):
    assert_nothing_breaks(release, survey.printed(release, tmp_path, redis_server), lambda section: section in PRINTED)


RELEASED = {"recall": set(), "recall query": {REQUIRED, "string"}, "recall limit": {"integer"}}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, []),
        ({"recall project": set(), "remedy input": {REQUIRED}, "recall scope name": {REQUIRED}}, []),
        ({"recall query": {"string", "null"}}, []),
        ({"recall": {UNSEEN}, "recall query": None, "recall limit": None}, []),
        ({"recall limit": None}, ["tools > recall > limit is gone"]),
        ({**dict.fromkeys(RELEASED), "check": set()}, ["tools > recall is gone"]),
        (dict.fromkeys(RELEASED), ["tools is gone"]),
        ({"recall limit": {"string"}}, ["tools > recall > limit has lost 'integer'"]),
        ({"recall limit": {"integer", REQUIRED}}, ["tools > recall > limit is newly required"]),
        ({"recall project": {REQUIRED}}, ["tools > recall > project is newly required"]),
    ],
)
def test_a_loss_or_a_new_requirement_is_named_and_an_addition_passes(changes, expected):
    def listing(items):
        return collect((("tools", *name.split()), facts) for name, facts in items.items() if facts is not None)

    assert breaks(from_text(as_text(listing(RELEASED))), listing(RELEASED | changes)) == expected
