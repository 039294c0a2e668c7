import pytest

from tests.compatibility.release import all_releases


@pytest.fixture(scope="session", params=all_releases(), ids=lambda it: it.folder.name)
def release(request):
    """Each pinned release in turn."""
    return request.param
