"""Index the latest evidence of each lesson."""

from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_index(
        op.f("ix_lesson_evidence_lesson_id_supports_message_id"),
        "lesson_evidence",
        ["lesson_id", "supports", "message_id"],
    )
