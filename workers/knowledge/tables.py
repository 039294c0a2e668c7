"""Each agent's record in each category. The tree is worked out from these."""

from sqlalchemy import Column, Double, Integer, Table, Text

from workers.store.declarations import (
    DELETE_WITH_AGENT,
    NOT_USER_TEXT,
    OWN_STEP,
    kept_until_forgotten,
)
from workers.store.schema import metadata

records = Table(
    "category_records",
    metadata,
    Column("namespace", Text, primary_key=True, info=NOT_USER_TEXT),
    Column("agent", Text, primary_key=True, info=DELETE_WITH_AGENT),
    Column("category", Text, primary_key=True, info=OWN_STEP),
    Column("hits", Integer, nullable=False),  # Forecasts whose favoured side happened.
    Column("total", Integer, nullable=False),
    Column("recalibration", Double, nullable=False),  # What surprises have taken off its confidence.
    info=kept_until_forgotten(),
)
