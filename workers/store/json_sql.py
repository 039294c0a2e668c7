"""Read JSON in SQL, which SQLite and PostgreSQL spell differently."""

from typing import Any

from sqlalchemy import Text
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement


class JsonStrings(FunctionElement[str]):
    """`JsonStrings(column)` is the strings of a column that holds a JSON list, one on each line."""

    type = Text()
    inherit_cache = True


class JsonField(FunctionElement[str]):
    """`JsonField(text, field)` is a top field of a JSON text, as JSON text itself.

    It is `null` or NULL where the field is missing, or the text is empty. SQLite gives `true` and `false` as 1 and 0.
    """

    type = Text()
    inherit_cache = True


def _arguments(element: FunctionElement[str], compiler: SQLCompiler, options: dict[str, Any]) -> list[str]:
    return [compiler.process(it, **options) for it in element.clauses]


@compiles(JsonStrings, "sqlite")
def _sqlite_strings(element: JsonStrings, compiler: SQLCompiler, **options: Any) -> str:
    [column] = _arguments(element, compiler, options)
    return f"(SELECT group_concat(value, char(10)) FROM json_each({column}))"


@compiles(JsonStrings, "postgresql")
def _postgresql_strings(element: JsonStrings, compiler: SQLCompiler, **options: Any) -> str:
    [column] = _arguments(element, compiler, options)
    return f"(SELECT string_agg(value, chr(10)) FROM json_array_elements_text({column}))"


@compiles(JsonField, "sqlite")
def _sqlite_field(element: JsonField, compiler: SQLCompiler, **options: Any) -> str:
    document, field = _arguments(element, compiler, options)
    return f"json_quote(json_extract(nullif({document}, ''), '$.' || {field}))"


@compiles(JsonField, "postgresql")
def _postgresql_field(element: JsonField, compiler: SQLCompiler, **options: Any) -> str:
    document, field = _arguments(element, compiler, options)
    return f"CAST(CAST(nullif({document}, '') AS JSON) -> CAST({field} AS TEXT) AS TEXT)"
