"""List the fields of a JSON Schema, or of a JSON value, by their paths. A list's items are under `[]`."""

import json

from tests.compatibility.surface.listing import REQUIRED, UNSEEN

_JSON_TYPES = {str: "string", bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}


def of_schema(path, schema, document=None, *, is_input, _inside=()):
    """Yield the items of a schema, whose references point into `document`. Only input can require a field."""
    document = document or schema
    if reference := schema.get("$ref"):
        if reference not in _inside:
            target = _follow(reference, document)
            yield from of_schema(path, target, document, is_input=is_input, _inside=(*_inside, reference))
        return

    def nested(inner_path, inner):
        return of_schema(inner_path, inner, document, is_input=is_input, _inside=_inside)

    yield path, _facts(schema, is_input=is_input)
    for choice in (*schema.get("anyOf", ()), *schema.get("oneOf", ()), *schema.get("allOf", ())):
        # A message's fields are listed once, under its exported class.
        message_type = _follow(choice.get("$ref"), document).get("properties", {}).get("type", {}).get("const")
        yield from [(path, {f"message {message_type}"})] if message_type else nested(path, choice)
    for name, field in schema.get("properties", {}).items():
        yield (*path, name), {REQUIRED} if is_input and name in schema.get("required", ()) else set()
        yield from nested((*path, name), field)
    for keyword, step in (("items", "[]"), ("additionalProperties", "*")):
        if isinstance(inner := schema.get(keyword), dict) and inner:
            yield from nested((*path, step), inner)


def _follow(reference, document):
    if not reference:
        return {}
    for step in reference.split("/")[1:]:
        document = document[step]
    return document


def _facts(schema, *, is_input):
    values = [*schema.get("enum", ()), *([schema["const"]] if "const" in schema else ())]
    facts = {f"={it if isinstance(it, str) else json.dumps(it)}" for it in values}
    # Output that is no longer null breaks nobody.
    if (kind := schema.get("type")) and (is_input or kind != "null"):
        facts.add(kind)
    return facts


def of_value(path, value):
    """Yield the items of one piece of output."""
    facts = set() if value is None else {_JSON_TYPES[type(value)]}
    yield path, facts | ({UNSEEN} if value is None or value == [] else set())
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from of_value((*path, name), inner)
    elif isinstance(value, list):
        found = [item for inner in value for item in of_value((*path, "[]"), inner)]
        seen = {inner_path for inner_path, facts in found if UNSEEN not in facts}
        yield from ((inner_path, facts - {UNSEEN} if inner_path in seen else facts) for inner_path, facts in found)
