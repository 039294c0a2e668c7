"""Every table. Importing this module fills the shared metadata."""

import workers.activity.tables
import workers.agents.tables
import workers.beliefs.tables
import workers.claims.tables
import workers.delivery.tables
import workers.goals.tables
import workers.hypotheses.tables
import workers.judgement.tables
import workers.knowledge.tables
import workers.lessons.tables
import workers.reflect.tables
import workers.spark.tables  # noqa: F401
from workers.store.schema import metadata

__all__ = ["metadata"]
