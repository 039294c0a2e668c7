"""How a hypothesis can be checked with no one's help. A check is data, never code."""

import re
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, StrictBool, TypeAdapter, model_validator
from pydantic_core import SchemaError, SchemaValidator, core_schema

from hotwash.fields import Lenient, Name, Number, Text, any_case
from hotwash.redaction import MASK, redact

Operator = Literal["<", "<=", ">", ">=", "==", "!="]
Aggregate = Literal["last", "mean", "median", "min", "max", "sum", "count"]

Timing = Literal["when_due", "by_deadline", "at_deadline"]

_COMPARISON = re.compile(r"([^\s<>=!]+) ?([<>]=?|[=!]=) ?(\S+)")
_NUMBER = TypeAdapter(Number)


def linear_matcher(pattern: str) -> SchemaValidator:
    """Compile a pattern for Pydantic's engine, which takes linear time on any pattern, as Python's does not."""
    return SchemaValidator(core_schema.str_schema(pattern=pattern, regex_engine="rust-regex"))


def without_secrets(text: str) -> str:
    """Refuse a text that holds a secret, where masking would change its meaning."""
    if MASK in redact(text):
        raise ValueError("holds a secret, which would be masked and so ask another question; use a proxy that adds it")
    return text


class Check(Lenient):
    """One of `metric`, `url` and `path` says where to look. `p95_ms < 200` stands for a check of a metric."""

    _other_names: ClassVar = {"operator": "op", "equals": "value", "threshold": "value", "file": "path"}

    metric: Name | None = None
    """Published measurements, from the hypothesis's forming to its deadline."""
    aggregate: Annotated[Aggregate, any_case(Aggregate)] = "last"
    min_samples: Annotated[int, Field(ge=1, le=1_000_000)] = 1
    url: Annotated[Text, Field(max_length=2000)] | None = None
    path: Annotated[Text, Field(max_length=2000)] | None = None
    """A file. With nothing else, the claim is that it exists."""
    exists: bool = True
    json_path: Annotated[Text, Field(max_length=500)] | None = None
    """A value in the reply or the file, such as `builds[0].status`."""
    op: Operator = "=="
    value: StrictBool | Annotated[float, Field(strict=True, allow_inf_nan=False)] | str | None = None
    contains: Text | None = None
    pattern: Annotated[Text, Field(max_length=500)] | None = None
    """A regular expression, with no look-around or back-reference."""
    timing: Annotated[Timing, any_case(Timing)] = "when_due"
    """Its first answer decides; or it may hold at any time until the deadline; or only the deadline counts."""

    @model_validator(mode="before")
    @classmethod
    def _read_comparison(cls, given: Any) -> Any:
        if not isinstance(given, str):
            return given
        if found := _COMPARISON.fullmatch(" ".join(given[:500].split())):
            return dict(zip(("metric", "op", "value"), found.groups(), strict=True))
        raise ValueError("must be an object, or a comparison such as 'p95_ms < 200'")

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.model_extra:  # A misspelt one would change the verdict.
            raise ValueError(f"has the unknown field {next(iter(self.model_extra))[:60]!r}")
        for text in (self.url, self.path, self.contains, self.pattern, self.value):
            without_secrets(str(text))
        tests = sum(it is not None for it in (self.json_path, self.contains, self.pattern))
        if sum(it is not None for it in (self.metric, self.url, self.path)) != 1:
            raise ValueError("needs exactly one of 'metric', 'url' and 'path'")
        if tests > (0 if self.metric else 1) or (self.url and not tests):
            raise ValueError(
                "takes one of 'json_path', 'contains' and 'pattern' for a URL or file, and none for a metric"
            )
        if (self.value is None) == bool(self.metric or self.json_path):
            raise ValueError("needs a 'value' with 'metric' or 'json_path', and with nothing else")
        if (not self.exists and (tests or not self.path)) or (self.value is None and self.op not in ("==", "!=")):
            raise ValueError("takes 'exists' only for a bare path, and with no 'value', no 'op' but '!='")
        if self.metric or self.op not in ("==", "!="):
            try:
                self.value = _NUMBER.validate_python(self.value)
            except ValueError:
                raise ValueError("needs a number as its 'value'") from None
        try:
            linear_matcher(self.pattern or "")
        except SchemaError as error:
            raise ValueError(f"has a pattern that cannot be used: {str(error).splitlines()[-1].strip()}") from None
        return self
