"""Add fences, and index what refers to a message."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

ROW_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "fence_notes",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("note", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_fence_notes")),
    )
    op.create_index(op.f("ix_fence_notes_namespace"), "fence_notes", ["namespace"])
    op.create_index(op.f("ix_agent_purposes_message_id"), "agent_purposes", ["message_id"])
    op.create_index(op.f("ix_aspirations_message_id"), "aspirations", ["message_id"])
    op.add_column("namespaces", sa.Column("fenced_for", sa.Text(), nullable=True))
    op.add_column("namespaces", sa.Column("fence_holder", sa.Text(), nullable=True))
    op.add_column("namespaces", sa.Column("fence_expires_at", sa.Double(), nullable=True))
    op.add_column("namespaces", sa.Column("is_hidden", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.create_index(op.f("ix_patterns_first_message_id"), "patterns", ["first_message_id"])
    op.create_index(op.f("ix_reflection_causes_message_id"), "reflection_causes", ["message_id"])
    op.create_index(op.f("ix_sessions_message_id"), "sessions", ["message_id"])
    op.create_index(op.f("ix_skill_gap_encounters_message_id"), "skill_gap_encounters", ["message_id"])
    op.create_index(
        op.f("ix_trail_record_id"),
        "trail",
        ["record_id"],
        sqlite_where=sa.text("record_id IS NOT NULL"),
        postgresql_where=sa.text("record_id IS NOT NULL"),
    )
