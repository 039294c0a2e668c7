"""Add plans, retries and hand-offs to the goal queue"""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("aspirations", sa.Column("agent", sa.Text(), nullable=True))
    op.add_column("aspirations", sa.Column("project", sa.Text(), nullable=True))
    op.add_column("aspirations", sa.Column("own_goals_done", sa.Integer(), server_default="0", nullable=False))
    op.create_index(op.f("ix_aspirations_namespace_status"), "aspirations", ["namespace", "status"], unique=False)
    op.add_column("goals", sa.Column("status_reason", sa.Text(), nullable=True))
    op.add_column("goals", sa.Column("admitted_at", sa.DateTime(timezone=True), nullable=True))
    op.add_column("goals", sa.Column("touched_at", sa.DateTime(timezone=True), nullable=True))
    op.add_column("goals", sa.Column("attempts", sa.Integer(), server_default="0", nullable=False))
    op.add_column("goals", sa.Column("is_step", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.add_column("goals", sa.Column("held_finding", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("goals", sa.Column("handed_off_by", sa.Text(), nullable=True))
    op.add_column("goals", sa.Column("handed_off_at", sa.DateTime(timezone=True), nullable=True))
    op.create_index(op.f("ix_goals_namespace_admitted_at"), "goals", ["namespace", "admitted_at"], unique=False)
    op.create_index(op.f("ix_goals_namespace_aspiration_id"), "goals", ["namespace", "aspiration_id"], unique=False)
    op.create_index(op.f("ix_goals_namespace_origin_signal"), "goals", ["namespace", "origin_signal"], unique=False)
    op.add_column("hypotheses", sa.Column("consulted", sa.JSON(none_as_null=True), nullable=True))
