"""List the names that `hotwash` exports, with their methods, arguments and fields. Messages are among them."""

import inspect
from functools import cached_property

from pydantic import BaseModel

import hotwash
from tests.compatibility.surface.listing import REQUIRED
from tests.compatibility.surface.shapes import of_schema

_PROTOCOLS = ("__init__", "__str__", "__enter__", "__exit__", "__aenter__", "__aexit__")


def exports():
    """Yield an item for each exported name, and for all that is public about it."""
    for name in hotwash.__all__:
        path, exported = ("exports", name), getattr(hotwash, name)
        yield path, set()
        if inspect.isclass(exported):
            yield from _of_class(path, exported)
        elif callable(exported):
            yield from _of_function(path, exported)


def _of_class(path, cls):
    bases = [it for it in cls.__mro__[1:-1] if it.__name__ in hotwash.__all__ or it.__module__ == "builtins"]
    yield path, {f"is a {base.__name__}" for base in bases}
    if issubclass(cls, BaseModel):
        yield from of_schema(path, cls.model_json_schema(), is_input=True)
    ours = [it for it in reversed(cls.__mro__) if it.__module__.partition(".")[0] == "hotwash"]
    for name, member in {name: it for base in ours for name, it in vars(base).items()}.items():
        if (name.startswith("_") and name not in _PROTOCOLS) or name.startswith("model_"):
            continue
        if isinstance(member, property | cached_property):
            yield (*path, name), set()
        elif inspect.isroutine(member):
            yield from _of_function((*path, f"{name}()"), getattr(cls, name))


def _of_function(path, function):
    unwrapped = inspect.unwrap(function)
    is_async = inspect.iscoroutinefunction(unwrapped) or inspect.isasyncgenfunction(unwrapped)
    yield path, {"async" if is_async else "sync"}
    parameters = [it for it in inspect.signature(function).parameters.values() if it.name != "self"]
    for position, it in enumerate(parameters):
        if it.kind in (it.VAR_POSITIONAL, it.VAR_KEYWORD):
            yield (*path, "*" if it.kind is it.VAR_POSITIONAL else "**"), set()
            continue
        facts = {
            f"position {position}": it.kind is not it.KEYWORD_ONLY,
            "by name": it.kind is not it.POSITIONAL_ONLY,
            REQUIRED: it.default is it.empty,
        }
        yield (*path, it.name), {fact for fact, holds in facts.items() if holds}
