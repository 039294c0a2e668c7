"""Read a tool's arguments as leniently as a message's fields, whichever tool it is."""

import inspect
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import islice
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BeforeValidator, ConfigDict, Field, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from hotwash.envelope import LEFT_OUT, MAX_WARNINGS, describe_errors, warnings_about
from hotwash.errors import InvalidMessage
from hotwash.fields import ONE_OR_MANY, any_case, as_text, fold


def about(description: str) -> Any:
    """Describe an argument to the model."""
    return Field(description=description)


def _parsed(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


MAY_BE_JSON_TEXT = BeforeValidator(_parsed)
"""Some clients send each list and object as a string of JSON."""


def _loosened(hint: Any) -> Any:
    """Return a type that also takes a number for a text, one value for a list, and an enum in any letter case."""
    origin, parts = get_origin(hint), get_args(hint)
    loose: Any = hint
    if origin is Annotated:
        loose = Annotated[_loosened(parts[0]), *parts[1:]]
    elif origin in (Union, UnionType):
        loose = Union[*map(_loosened, parts)]
    elif origin is list:
        loose = Annotated[origin[_loosened(parts[0])], ONE_OR_MANY, MAY_BE_JSON_TEXT]
    elif origin is Literal:
        loose = Annotated[hint, any_case(hint)]
    elif hint is str:
        loose = Annotated[str, BeforeValidator(as_text)]
    return loose


class _ShortSchema(GenerateJsonSchema):
    """Leaves out what says nothing, as a model reads the list of tools in every session."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        return {key: it for key, it in super().default_schema(schema).items() if it is not None}

    def model_schema(self, schema: Any) -> JsonSchemaValue:
        return {k: it for k, it in super().model_schema(schema).items() if k not in ("title", "additionalProperties")}


class Arguments:
    """The arguments of one tool, as its function declares them."""

    def __init__(self, function: Callable[..., Any]) -> None:
        fields: dict[str, Any] = {
            name: (_loosened(it.annotation), ... if it.default is it.empty else it.default)
            for name, it in inspect.signature(function).parameters.items()
        }
        self._model = create_model(function.__name__, __config__=ConfigDict(extra="allow"), **fields)
        self._by_folded = {fold(name): name for name in fields}

    def schema(self) -> dict[str, Any]:
        """Return the JSON Schema that the tool announces."""
        return dict(self._model.model_json_schema(schema_generator=_ShortSchema))

    def read(self, given: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
        """Return the values to call the function with, and a warning for each unknown argument.

        Raises `InvalidMessage`, which names each argument that cannot be read.
        """
        try:
            read = self._model.model_validate(self._tidied(given))
        except ValidationError as error:
            raise InvalidMessage(describe_errors(error.errors())) from None
        return dict(vars(read)), list(islice(warnings_about(read, fate=LEFT_OUT), MAX_WARNINGS))

    def _tidied(self, given: Mapping[str, Any]) -> dict[str, Any]:
        tidied: dict[str, Any] = {}
        for key, value in given.items():
            name = self._by_folded.get(fold(key), key)
            field = self._model.model_fields.get(name)
            # A required text may be blank, as is the output of a command that failed in silence.
            is_blank = isinstance(value, str) and not value.strip() and not (field and field.is_required())
            if value is not None and not is_blank and tidied.setdefault(name, value) != value:
                raise InvalidMessage(f"'{name[:60]}' is given twice, with different values")
        return tidied
