"""Index lessons by category."""

from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    columns = ["namespace", "category", "status", "id"]
    op.create_index(op.f("ix_lessons_namespace_category_status_id"), "lessons", columns, unique=False)
