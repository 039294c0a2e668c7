"""Add projects and turns"""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

ROW_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "session_turns",
        sa.Column("message_id", ROW_ID, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("session", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("lesson_id", ROW_ID, nullable=True),
        sa.Column("reading", sa.JSON(), nullable=False),
        sa.Column("embedded_by", sa.Text(), nullable=False),
        sa.Column("vectors", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(
            ["lesson_id"], ["lessons.id"], name=op.f("fk_session_turns_lesson_id"), ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(
            ["message_id"], ["messages.id"], name=op.f("fk_session_turns_message_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("message_id", "position", name=op.f("pk_session_turns")),
    )
    op.create_index(op.f("ix_session_turns_lesson_id"), "session_turns", ["lesson_id"], unique=False)
    op.create_index(op.f("ix_session_turns_session_at"), "session_turns", ["session", "at"], unique=False)
    op.add_column("activity", sa.Column("is_uncertain", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.add_column("briefings", sa.Column("session", sa.Text(), nullable=True))
    op.add_column("briefings", sa.Column("length", sa.Integer(), server_default="0", nullable=False))
    op.create_index(op.f("ix_briefings_session"), "briefings", ["session"], unique=False)
    op.add_column("goals", sa.Column("project", sa.Text(), nullable=True))
    op.add_column("lesson_evidence", sa.Column("session", sa.Text(), nullable=True))
    op.create_index(op.f("ix_lesson_evidence_session"), "lesson_evidence", ["session"], unique=False)
    op.add_column("lessons", sa.Column("project", sa.Text(), nullable=True))
    op.add_column("lessons", sa.Column("pinned", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.add_column("lessons", sa.Column("decision", ROW_ID, nullable=True))
    op.add_column("lessons", sa.Column("origin_file", sa.Text(), nullable=True))
    op.create_index(op.f("ix_lessons_decision"), "lessons", ["decision"], unique=False)
    op.add_column("patterns", sa.Column("project", sa.Text(), nullable=True))
