"""Every table. Importing this module fills the shared metadata."""

import workers.agents.tables
import workers.delivery.tables
import workers.lessons.tables  # noqa: F401
from workers.store.schema import metadata

__all__ = ["metadata"]
