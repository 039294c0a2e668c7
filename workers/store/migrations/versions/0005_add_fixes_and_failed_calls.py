"""Add fixes and failed calls"""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

ROW_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "call_counts",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("message_id", ROW_ID, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("project", sa.Text(), nullable=True),
        sa.Column("session", sa.Text(), nullable=True),
        sa.Column("calls", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["message_id"], ["messages.id"], name=op.f("fk_call_counts_message_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_call_counts")),
    )
    op.create_index(op.f("ix_call_counts_message_id"), "call_counts", ["message_id"], unique=False)
    op.create_index(op.f("ix_call_counts_namespace_at"), "call_counts", ["namespace", "at"], unique=False)
    op.create_table(
        "failed_calls",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("message_id", ROW_ID, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("project", sa.Text(), nullable=True),
        sa.Column("session", sa.Text(), nullable=True),
        sa.Column("signature_key", sa.Text(), nullable=False),
        sa.Column("is_repeat", sa.Boolean(), nullable=False),
        sa.Column("fix_id", ROW_ID, nullable=True),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("error", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["fix_id"], ["lessons.id"], name=op.f("fk_failed_calls_fix_id"), ondelete="SET NULL"),
        sa.ForeignKeyConstraint(
            ["message_id"], ["messages.id"], name=op.f("fk_failed_calls_message_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_failed_calls")),
    )
    op.create_index(op.f("ix_failed_calls_fix_id"), "failed_calls", ["fix_id"], unique=False)
    op.create_index(op.f("ix_failed_calls_message_id"), "failed_calls", ["message_id"], unique=False)
    op.create_index(op.f("ix_failed_calls_namespace_at"), "failed_calls", ["namespace", "at"], unique=False)
    op.create_index(
        op.f("ix_failed_calls_namespace_signature_key"), "failed_calls", ["namespace", "signature_key"], unique=False
    )
    op.create_table(
        "fix_offers",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("lesson_id", ROW_ID, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("project", sa.Text(), nullable=True),
        sa.Column("session", sa.Text(), nullable=True),
        sa.Column("moment", sa.Text(), nullable=False),
        sa.Column("length", sa.Integer(), nullable=False),
        sa.Column("followed", sa.Boolean(), nullable=True),
        sa.Column("worked", sa.Boolean(), nullable=True),
        sa.ForeignKeyConstraint(
            ["lesson_id"], ["lessons.id"], name=op.f("fk_fix_offers_lesson_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_fix_offers")),
    )
    op.create_index(op.f("ix_fix_offers_lesson_id"), "fix_offers", ["lesson_id"], unique=False)
    op.create_index(
        op.f("ix_fix_offers_namespace_agent_followed"), "fix_offers", ["namespace", "agent", "followed"], unique=False
    )
    op.create_index(op.f("ix_fix_offers_namespace_at"), "fix_offers", ["namespace", "at"], unique=False)
    op.create_table(
        "fixes",
        sa.Column("lesson_id", ROW_ID, nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("signature_key", sa.Text(), nullable=False),
        sa.Column("ending_key", sa.Text(), nullable=False),
        sa.Column("action_key", sa.Text(), nullable=False),
        sa.Column("signature", sa.Text(), nullable=False),
        sa.Column("ending", sa.Text(), nullable=False),
        sa.Column("setting", sa.Text(), nullable=False),
        sa.Column("repair", sa.JSON(), nullable=False),
        sa.Column("worked", sa.Integer(), server_default="0", nullable=False),
        sa.Column("failed", sa.Integer(), server_default="0", nullable=False),
        sa.Column("failed_in_a_row", sa.Integer(), server_default="0", nullable=False),
        sa.Column("calls", sa.Integer(), server_default="0", nullable=False),
        sa.Column("failures", sa.Integer(), server_default="0", nullable=False),
        sa.ForeignKeyConstraint(["lesson_id"], ["lessons.id"], name=op.f("fk_fixes_lesson_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("lesson_id", name=op.f("pk_fixes")),
    )
    op.create_index(op.f("ix_fixes_action_key"), "fixes", ["action_key"], unique=False)
    op.create_index(op.f("ix_fixes_ending_key"), "fixes", ["ending_key"], unique=False)
    op.create_index(op.f("ix_fixes_signature_key"), "fixes", ["signature_key"], unique=False)
