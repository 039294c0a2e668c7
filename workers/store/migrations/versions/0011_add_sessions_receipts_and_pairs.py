"""Add the dashboard's sessions, the receipts of its decisions, and the pairs of lessons that are kept apart."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

ROW_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "dashboard_sessions",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("ends_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_dashboard_sessions")),
    )
    op.create_table(
        "decision_receipts",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("said", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_decision_receipts")),
    )
    op.create_index(op.f("ix_decision_receipts_at"), "decision_receipts", ["at"], unique=False)
    op.create_table(
        "lessons_kept_apart",
        sa.Column("lesson_id", ROW_ID, nullable=False),
        sa.Column("other_id", ROW_ID, nullable=False),
        sa.ForeignKeyConstraint(
            ["lesson_id"], ["lessons.id"], name=op.f("fk_lessons_kept_apart_lesson_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["other_id"], ["lessons.id"], name=op.f("fk_lessons_kept_apart_other_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("lesson_id", "other_id", name=op.f("pk_lessons_kept_apart")),
    )
    op.create_index(op.f("ix_lessons_kept_apart_other_id"), "lessons_kept_apart", ["other_id"], unique=False)
