"""Add edits, doubts and trials"""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

ROW_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "goal_outcomes",
        sa.Column("message_id", ROW_ID, nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("kind_key", sa.Text(), nullable=False),
        sa.Column("goal_key", sa.Text(), nullable=False),
        sa.Column("task_key", sa.Text(), nullable=False),
        sa.Column("words", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("completed", sa.Boolean(), nullable=False),
        sa.Column("is_retry", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["message_id"], ["messages.id"], name=op.f("fk_goal_outcomes_message_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("message_id", name=op.f("pk_goal_outcomes")),
    )
    op.create_index(
        op.f("ix_goal_outcomes_goal_key_message_id"), "goal_outcomes", ["goal_key", "message_id"], unique=False
    )
    op.create_index(
        op.f("ix_goal_outcomes_namespace_kind_key_message_id"),
        "goal_outcomes",
        ["namespace", "kind_key", "message_id"],
        unique=False,
    )
    op.create_index(
        op.f("ix_goal_outcomes_task_key_message_id"), "goal_outcomes", ["task_key", "message_id"], unique=False
    )
    op.create_table(
        "lesson_doubts",
        sa.Column("lesson_id", ROW_ID, nullable=False),
        sa.Column("ground", sa.Text(), nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("message_id", ROW_ID, nullable=True),
        sa.Column("warning", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["lesson_id"], ["lessons.id"], name=op.f("fk_lesson_doubts_lesson_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["message_id"], ["messages.id"], name=op.f("fk_lesson_doubts_message_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("lesson_id", "ground", name=op.f("pk_lesson_doubts")),
    )
    op.create_index(op.f("ix_lesson_doubts_message_id"), "lesson_doubts", ["message_id"], unique=False)
    op.create_index(op.f("ix_lesson_doubts_namespace"), "lesson_doubts", ["namespace"], unique=False)
    op.create_table(
        "lesson_trials",
        sa.Column("lesson_id", ROW_ID, nullable=False),
        sa.Column("message_id", ROW_ID, nullable=False),
        sa.Column("counts", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["lesson_id"], ["lessons.id"], name=op.f("fk_lesson_trials_lesson_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["message_id"], ["messages.id"], name=op.f("fk_lesson_trials_message_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("lesson_id", "message_id", name=op.f("pk_lesson_trials")),
    )
    op.create_index(op.f("ix_lesson_trials_message_id"), "lesson_trials", ["message_id"], unique=False)
    op.add_column(
        "lesson_citations", sa.Column("is_rechecked", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
    op.add_column("lessons", sa.Column("edited_at", sa.DateTime(timezone=True), nullable=True))
    op.add_column("lessons", sa.Column("learned_as", sa.Text(), nullable=True))
    op.create_index(op.f("ix_lessons_learned_as"), "lessons", ["learned_as"], unique=False)
