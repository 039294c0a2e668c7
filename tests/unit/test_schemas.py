import json

import jsonschema
import pytest

from ops.generate_schemas import FOLDER, MODELS, generate


def test_the_schema_files_are_what_the_models_generate():
    assert {path: path.read_text() for path in FOLDER.glob("*.json")} == generate(), "run ops/generate_schemas.py"


@pytest.mark.parametrize("name", MODELS)
def test_each_example_fits_its_schema_and_its_model(name):
    example = json.loads((FOLDER / "examples" / f"{name}.json").read_text())
    schema = json.loads((FOLDER / f"{name}.schema.json").read_text())
    jsonschema.validate(example, schema)
    assert not MODELS[name].model_validate(example).model_extra
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({name: [[]] for name in example}, schema)
