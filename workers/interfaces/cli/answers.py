"""What the service answered: as a model for the code, and as it was sent for `--json`."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError

from hotwash.envelope import describe_errors
from hotwash.errors import HotwashError
from workers.interfaces.cli.terminal import Columns, print_json, print_rows

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)


class Answer(Generic[T]):
    """A response of the service, as JSON and as a model.

    `json` is never rebuilt from the model, which would drop the fields that a newer service adds.
    """

    def __init__(self, model: type[T], json: Any) -> None:
        self._model, self.json = model, json

    @cached_property
    def value(self) -> T:
        """Return the response in its model, which is read on first use."""
        try:
            return TypeAdapter(self._model).validate_python(self.json)
        except ValidationError as error:
            raise HotwashError(
                f"The service's answer is not what this version expects ({describe_errors(error.errors()[:3])}). "
                "Use the same version of Hotwash as the service."
            ) from None

    def show(self, print_text: Callable[[T], object], *, as_json: bool) -> None:
        """Print the JSON as it came, or have `print_text` print the model."""
        if as_json:
            print_json(self.json)
        else:
            print_text(self.value)


def list_answer(model: type[T], items: Iterable[Any]) -> Answer[list[T]]:
    """Make one answer of several JSON items, such as the pages of a list."""
    return Answer(list[model], list(items))  # type: ignore[valid-type]


def local_answer(result: M) -> Answer[M]:
    """Make an answer of a result that the command worked out with no service."""
    return Answer(type(result), result.model_dump(mode="json"))


def show_rows(answer: Answer[list[T]], columns: Columns[T], *, as_json: bool, if_empty: str = "") -> None:
    """Print a list as JSON or as a table."""
    answer.show(lambda rows: print_rows(rows, columns, if_empty=if_empty), as_json=as_json)
