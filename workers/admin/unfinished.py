"""Say which imports and forgets have yet to end, for `status` and `doctor`."""

from sqlalchemy import Connection

from workers.admin.fence import read_fence
from workers.admin.responses import Unfinished
from workers.store.fences import IMPORT, fenced


def unfinished_write(connection: Connection, namespace: str) -> Unfinished | None:
    """Return the import or forget that a namespace is in the middle of, if any."""
    if not (fence := read_fence(connection, namespace)):
        return None
    effect = "recall finds nothing there" if fence.is_hidden else "recall goes on"
    detail = f"is under way. Until it ends, learning waits and {effect}."
    if fence.is_abandoned:
        cure = "clears it away" if fence.work == IMPORT else "finishes it"
        detail = (
            f"was interrupted, so learning waits and {effect}. The service {cure} once it runs (`hotwash start`), "
            f"and so does running `hotwash {fence.work}` again."
        )
    detail = f"The {fence.work} in namespace '{namespace}' {detail}"
    return Unfinished(work=fence.work, interrupted=fence.is_abandoned, detail=detail)


def all_unfinished(connection: Connection) -> list[Unfinished]:
    """Return the unfinished imports and forgets of every namespace."""
    return [it for name in sorted(fenced(connection)) if (it := unfinished_write(connection, name))]
