"""Each column and table says what `forget` and retention do with it, and what it says is so."""

import pytest
from sqlalchemy import JSON, LargeBinary, String

from tests.support.busy import fill
from tests.support.database import on_sqlite
from workers.admin.tables import metadata
from workers.settings import Settings
from workers.store.declarations import TableRule, column_rule, table_rule

TABLES = metadata.sorted_tables
COLUMNS = [column for table in TABLES for column in table.c]


def test_every_column_that_can_hold_words_declares_what_forget_does_with_it():
    holding_words = [it for it in COLUMNS if isinstance(it.type, String | JSON | LargeBinary)]
    assert [str(it) for it in holding_words if column_rule(it) is None] == []


def test_every_table_declares_its_retention():
    assert [it.name for it in TABLES if not isinstance(it.info.get("rule"), TableRule)] == []


@pytest.mark.parametrize("table", TABLES, ids=str)
def test_a_tables_retention_can_be_carried_out(table):
    rule = table_rule(table)
    cascades = any(key.ondelete == "CASCADE" and not key.parent.nullable for key in table.foreign_keys)
    assert rule.goes_with_parent == cascades
    assert not isinstance(rule.days, str) or rule.days in Settings.model_fields
    assert rule.counted_from is None or {"id", rule.counted_from} <= set(table.c.keys())
    assert not rule.is_announced or {"name", "gist"} <= set(table.c.keys())


@on_sqlite
def test_a_column_that_declares_no_user_text_holds_none(make_diary):
    diary = make_diary(settle_seconds=0)
    fill(diary.bench, diary.now, "quokka7", agent="quokka7-bot")
    marked = {
        column
        for table in TABLES
        for row in diary.bench.rows(table)
        for column, value in zip(table.c, row, strict=True)
        if "quokka7" in str(value).lower()
    }
    assert len(marked) > 60
    assert [str(it) for it in marked if not column_rule(it).holds_user_text] == []
