"""Index what each message looks up, and note what the beliefs have made of each claim."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.create_index(op.f("ix_goals_namespace_id"), "goals", ["namespace", "id"])
    op.create_index(
        op.f("ix_hypotheses_namespace_agent_stage_confidence_outcome"),
        "hypotheses",
        ["namespace", "agent", "stage", "confidence", "outcome"],
    )
    op.drop_index(op.f("ix_journal_namespace_agent_id"), table_name="journal")
    op.create_index(
        op.f("ix_journal_namespace_agent_is_evolution_id"), "journal", ["namespace", "agent", "is_evolution", "id"]
    )
    op.create_index(op.f("ix_notices_namespace_agent_id"), "notices", ["namespace", "agent", "id"])
    op.create_index(op.f("ix_patterns_namespace_id"), "patterns", ["namespace", "id"])
    op.add_column("research_claims", sa.Column("in_beliefs", sa.Text(), server_default="changed", nullable=False))
    op.create_index(
        op.f("ix_research_claims_namespace_in_beliefs_expires_at"),
        "research_claims",
        ["namespace", "in_beliefs", "expires_at"],
    )
    op.create_index(op.f("ix_skill_gaps_namespace_id"), "skill_gaps", ["namespace", "id"])
