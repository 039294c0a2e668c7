"""Take over an import or a forget whose process has died."""

from workers.admin.fence import Fence
from workers.admin.forget.steps import finish_forgetting
from workers.admin.long_files import finish_following
from workers.admin.responses import Forgotten
from workers.admin.transfer.clearing import clear_import
from workers.store.fences import FORGET, IMPORT, LESSONS_IMPORT


def finish_abandoned(fence: Fence) -> Forgotten | None:
    """Clear away an abandoned import, or finish other abandoned work. For a forget, return what that removed."""
    work = fence.take_over()
    if work == IMPORT:
        clear_import(fence)
    elif work == LESSONS_IMPORT:
        finish_following(fence)
    return finish_forgetting(fence) if work == FORGET else None
