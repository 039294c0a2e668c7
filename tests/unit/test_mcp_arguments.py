"""Every argument of every tool is read as leniently as a message's field."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hotwash import Findings, InvalidMessage
from hotwash.mcp.findings_guide import GUIDE
from hotwash.mcp.tools import INSTRUCTIONS, OFFERED

SAMPLES = {"string": "7", "integer": 1, "number": 0.5, "boolean": True, "array": ["7"], "object": {"gaps": ["7"]}}
every_tool = pytest.mark.parametrize("tool", OFFERED.values(), ids=list(OFFERED))


def shape_of(field):
    return next(it for it in field.get("anyOf", [field]) if it.get("type") != "null")


def sample_of(field):
    return shape_of(field).get("enum", [SAMPLES[shape_of(field).get("type", "string")]])[0]


def required_of(tool):
    schema = tool.listing.input_schema
    return {name: sample_of(schema["properties"][name]) for name in schema.get("required", ())}


def loose_forms(field):
    """Yield each loose value that the field must take, with the strict one that it stands for."""
    shape = shape_of(field)
    kind = shape.get("type")
    if "enum" in shape:
        yield from ((value.swapcase().replace("_", " "), value) for value in shape["enum"])
    elif kind == "string":
        yield 7, "7"
    elif kind in ("integer", "number", "boolean"):
        yield json.dumps(SAMPLES[kind]), SAMPLES[kind]
    if kind in ("array", "object"):
        yield json.dumps(SAMPLES[kind]), SAMPLES[kind]
    # A conversation and steps go to the message as they came, which reads one entry as a list.
    if kind == "array" and "$ref" not in shape["items"]:
        yield "7", ["7"]
    if kind == "number" and shape.get("maximum") == 1:
        yield "72%", 0.72


@every_tool
def test_a_loose_value_is_read_as_the_strict_one(tool):
    for name, field in tool.listing.input_schema["properties"].items():
        for loose, strict in [*loose_forms(field), (sample_of(field), sample_of(field))]:
            others = {key: value for key, value in required_of(tool).items() if key != name}
            spelled = name.title().replace("_", "")
            assert tool.arguments.read(others | {spelled: loose}) == tool.arguments.read(others | {name: strict}), name


@every_tool
@pytest.mark.parametrize("nothing", [None, " "])
def test_null_or_blank_is_left_out(tool, nothing):
    left_out = dict.fromkeys([*tool.listing.input_schema["properties"], "unknown"], nothing)
    assert tool.arguments.read(left_out | required_of(tool)) == tool.arguments.read(required_of(tool))


@every_tool
def test_an_unknown_argument_is_named_with_the_nearest_known_one(tool):
    name = next(iter(tool.listing.input_schema["properties"]))
    _, warnings = tool.arguments.read(required_of(tool) | {f"{name}z": 1})
    assert warnings == [f"unknown field '{name}z' was left out; the nearest known one is '{name}'"]


@pytest.mark.parametrize(
    ("name", "arguments", "error"),
    [
        ("recall", {"querry": "x"}, r"query is required \(is 'querry' a misspelling"),
        ("recall", {"query": None}, "query is required"),
        ("recall", {"query": "a", "Query": "b"}, "'query' is given twice"),
        ("predict", {"claim": "x", "confidence": 72}, "as in 72%"),
        ("report_goal", {"title": "x", "status": "token=a1b2c3d4e5f6g7"}, r"status: 'token=\[REDACTED\].* 'failed'"),
    ],
)
def test_what_cannot_be_read_is_named(name, arguments, error):
    with pytest.raises(InvalidMessage, match=error):
        OFFERED[name].arguments.read(arguments)


def test_a_required_text_may_be_blank():
    assert OFFERED["remedy"].arguments.read({"input": "make", "output": ""})[0]["output"] == ""


_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | st.sampled_from(["[1]", "{", "9%"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["title", "text", "x"]), inner),
    max_leaves=5,
)


@settings(max_examples=300)
@given(st.sampled_from(list(OFFERED)), st.data())
def test_any_json_is_read_whole_or_refused_by_name(name, data):
    tool = OFFERED[name]
    known = list(tool.listing.input_schema["properties"])
    arguments = required_of(tool) | data.draw(st.dictionaries(st.sampled_from(known), _JSON, max_size=3))
    with suppress(InvalidMessage):
        assert list(tool.arguments.read(arguments)[0]) == known


def test_the_guide_names_every_kind_of_finding():
    assert {line.split(":")[0] for line in GUIDE.splitlines()[1:]} == set(Findings.model_fields) - {"set_aside"}


def test_the_list_of_tools_stays_short():
    listed = [tool.listing.model_dump(by_alias=True, exclude_none=True) for tool in OFFERED.values()]
    assert len(json.dumps(listed, separators=(",", ":"))) + len(INSTRUCTIONS) < 21_000
