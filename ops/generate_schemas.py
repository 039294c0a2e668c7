"""Write `schemas/*.schema.json` from the Pydantic models. A test fails when the files are out of date."""

import json
from pathlib import Path

from hotwash.briefing import Briefing, RecallRequest
from hotwash.messages import MESSAGE_TYPES

FOLDER = Path(__file__).resolve().parent.parent / "schemas"
MODELS = {**MESSAGE_TYPES, "recall.request": RecallRequest, "briefing": Briefing}
DIALECT = "https://json-schema.org/draft/2020-12/schema"


def generate() -> dict[Path, str]:
    return {
        FOLDER / f"{name}.schema.json": json.dumps({"$schema": DIALECT, **model.model_json_schema()}, indent=2) + "\n"
        for name, model in MODELS.items()
    }


if __name__ == "__main__":
    for path, text in generate().items():
        path.write_text(text, encoding="utf-8")
