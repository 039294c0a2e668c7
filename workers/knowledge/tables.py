"""Each agent's record in each category. The tree is worked out from these."""

from sqlalchemy import Column, Double, Integer, Table, Text

from workers.store.schema import metadata

records = Table(
    "category_records",
    metadata,
    Column("namespace", Text, primary_key=True),
    Column("agent", Text, primary_key=True),
    Column("category", Text, primary_key=True),
    Column("hits", Integer, nullable=False),  # Forecasts whose favoured side happened.
    Column("total", Integer, nullable=False),
    Column("recalibration", Double, nullable=False),  # What surprises have taken off its confidence.
)
