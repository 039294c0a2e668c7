import subprocess
import sys

from pydantic import BaseModel

import hotwash


def test_every_public_name_loads_and_no_other_does():
    assert [getattr(hotwash, name).__name__ for name in hotwash.__all__] == hotwash.__all__
    assert set(hotwash.__all__) <= set(dir(hotwash))
    assert not hasattr(hotwash, "Lenient")


def test_the_bare_import_loads_no_dependency():
    code = "import sys, hotwash; sys.exit(bool({'pydantic', 'redis', 'workers'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_public_model_adds_nothing_public_but_its_fields():
    for model in (getattr(hotwash, name) for name in hotwash.__all__):
        if issubclass(model, BaseModel):
            assert [name for name in set(dir(model)) - set(dir(BaseModel)) if not name.startswith("_")] == []
