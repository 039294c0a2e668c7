"""Read a JSON text in SQL, which SQLite and PostgreSQL spell differently. The text must be valid JSON, or empty."""

from typing import Any

from sqlalchemy import Text
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement


class JsonStrings(FunctionElement[str]):
    """`JsonStrings(document, *fields)` is every string value at any depth, one a line, but for those top fields."""

    type = Text()
    inherit_cache = True


class JsonField(FunctionElement[str]):
    """`JsonField(document, field)` is a top field as JSON text, and `null` or NULL where it is missing.

    SQLite gives `true` and `false` as 1 and 0.
    """

    type = Text()
    inherit_cache = True


def _arguments(element: FunctionElement[str], compiler: SQLCompiler, options: dict[str, Any]) -> list[str]:
    return [compiler.process(it, **options) for it in element.clauses]


@compiles(JsonStrings, "sqlite")
def _sqlite_strings(element: JsonStrings, compiler: SQLCompiler, **options: Any) -> str:
    document, *left_out = _arguments(element, compiler, options)
    wanted = " AND ".join(["type = 'text'", *(f"fullkey != '$.' || {it}" for it in left_out)])
    return f"(SELECT group_concat(atom, char(10)) FROM json_tree(nullif({document}, '')) WHERE {wanted})"


@compiles(JsonStrings, "postgresql")
def _postgresql_strings(element: JsonStrings, compiler: SQLCompiler, **options: Any) -> str:
    document, *left_out = _arguments(element, compiler, options)
    parsed = f"CAST(nullif(CAST({document} AS TEXT), '') AS JSONB)"
    kept = " - ".join([parsed, *(f"CAST({it} AS TEXT)" for it in left_out)])
    strings = f"""jsonb_path_query({kept}, 'strict $.** ? (@.type() == "string")')"""
    return f"(SELECT string_agg(found #>> '{{}}', chr(10)) FROM {strings} AS found)"


@compiles(JsonField, "sqlite")
def _sqlite_field(element: JsonField, compiler: SQLCompiler, **options: Any) -> str:
    document, field = _arguments(element, compiler, options)
    return f"json_quote(json_extract(nullif({document}, ''), '$.' || {field}))"


@compiles(JsonField, "postgresql")
def _postgresql_field(element: JsonField, compiler: SQLCompiler, **options: Any) -> str:
    document, field = _arguments(element, compiler, options)
    return f"CAST(CAST(nullif({document}, '') AS JSON) -> CAST({field} AS TEXT) AS TEXT)"
