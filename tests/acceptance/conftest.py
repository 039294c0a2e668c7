import pytest

from tests.support.up import Up


@pytest.fixture(scope="module")
def up(tmp_path_factory, embeddings, entailment):
    """One service for a module. Its tests keep apart by namespace."""
    with Up(tmp_path_factory.mktemp("service") / "home") as service:
        yield service
