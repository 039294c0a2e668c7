import pytest

from tests.support.up import Up


@pytest.fixture(scope="session")
def up(tmp_path_factory, embeddings, entailment):
    """One service for all the tests that need none of their own. They keep apart by namespace."""
    with Up(tmp_path_factory.mktemp("service") / "home") as service:
        yield service
