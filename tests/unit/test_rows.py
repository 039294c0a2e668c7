"""Typed records: they must fit their table, and take a result's columns by name."""

from typing import Literal, NamedTuple

import pytest
from sqlalchemy import Column, Integer, MetaData, Table, Text, create_engine, insert, select
from sqlalchemy.exc import MultipleResultsFound, NoResultFound, NoSuchColumnError

from workers.store.rows import all_of, each, first_of, one_of, row_of, select_for

notes = Table(
    "notes",
    MetaData(),
    Column("id", Integer, primary_key=True),
    Column("text", Text, nullable=False),
    Column("author", Text),
    Column("topic", Text),
)


@row_of(notes)
class NoteRow(NamedTuple):
    id: int
    text: str
    author: str | None


FIRST, SECOND = NoteRow(1, "first", "ada"), NoteRow(2, "second", None)


@pytest.fixture
def connection():
    engine = create_engine("sqlite://")
    with engine.begin() as connection:
        notes.create(connection)
        connection.execute(insert(notes), [FIRST._asdict(), SECOND._asdict()])
        yield connection
    engine.dispose()


@pytest.mark.parametrize(
    ("field", "annotation", "problem"),
    [
        ("title", str, "Record.title is not a column of notes"),
        ("author", str, "Record.author must allow None exactly if notes.author does"),
        ("author", Literal["ada"], "Record.author must allow None"),
        ("text", str | None, "Record.text must allow None exactly if notes.text does"),
    ],
)
def test_a_record_that_does_not_fit_its_table_fails_as_it_is_defined(field, annotation, problem):
    with pytest.raises(TypeError, match=problem):
        row_of(notes)(NamedTuple("Record", [(field, annotation)]))


@pytest.mark.parametrize(
    "names", [("id", "text", "author"), ("author", "id", "text"), ("topic", "text", "author", "id")]
)
def test_columns_are_matched_by_name_in_any_order(connection, names):
    both = select(*notes.c[names]).order_by(notes.c.id)
    assert all_of(NoteRow, connection.execute(both)) == [FIRST, SECOND]
    assert [it.text for it in each(NoteRow, connection.execute(both))] == ["first", "second"]
    assert first_of(NoteRow, connection.execute(both)) == FIRST
    assert one_of(NoteRow, connection.execute(both.where(notes.c.id == 2))) == SECOND


@pytest.mark.parametrize("read", [all_of, first_of, one_of])
def test_a_result_that_lacks_a_field_is_refused(connection, read):
    with pytest.raises(NoSuchColumnError, match="author"):
        read(NoteRow, connection.execute(select(*notes.c["id", "text", "topic"]).limit(1)))


def test_no_row_and_too_many(connection):
    nothing = select(notes).where(notes.c.id == 3)
    assert all_of(NoteRow, connection.execute(nothing)) == []
    assert first_of(NoteRow, connection.execute(nothing)) is None
    with pytest.raises(NoResultFound):
        one_of(NoteRow, connection.execute(nothing))
    with pytest.raises(MultipleResultsFound):
        one_of(NoteRow, connection.execute(select(notes)))


def test_a_query_for_a_record_reads_only_its_columns():
    assert select_for(NoteRow, notes).selected_columns.keys() == ["id", "text", "author"]
