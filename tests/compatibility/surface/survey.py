"""Make the listing of all that this checkout offers."""

from itertools import chain

from tests.compatibility.service import finish_jobs, opened
from tests.compatibility.surface import operations
from tests.compatibility.surface.commands import commands
from tests.compatibility.surface.exports import exports
from tests.compatibility.surface.listing import collect
from tests.compatibility.surface.outputs import outputs
from tests.compatibility.surface.routes import routes


def declared():
    """Return the part of the listing that needs no service."""
    return collect(chain(exports(), commands(), operations.settings(), operations.tasks()))


def served(release, home, redis):
    """Return the part that a running service tells. It runs on the release's store, where all has something to show."""
    with opened(release.restore_sqlite(home), home=home, redis=redis) as bench:
        finish_jobs(bench)
        return collect(
            chain(operations.tables(bench), operations.metrics(bench), operations.mcp_tools(bench), routes(bench))
        )


def printed(release, home, redis):
    """Return the part that commands print about the release's store."""
    with opened(release.restore_sqlite(home), home=home, redis=redis) as bench:
        finish_jobs(bench)
        return collect(outputs(bench, home))


def survey(release, folder, redis):
    """Return the whole listing."""
    return declared() | served(release, folder / "served", redis) | printed(release, folder / "printed", redis)
