"""Initial tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

ROW_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "active_agents",
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("latest_id", ROW_ID, nullable=False),
        sa.PrimaryKeyConstraint("namespace", "agent", name=op.f("pk_active_agents")),
    )
    op.create_table(
        "agents",
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("goals", sa.Integer(), server_default="0", nullable=False),
        sa.Column("completed", sa.Integer(), server_default="0", nullable=False),
        sa.Column("chosen_stage", sa.Text(), nullable=True),
        sa.Column("described_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("program", sa.Text(), nullable=True),
        sa.Column("skills", sa.JSON(), nullable=True),
        sa.PrimaryKeyConstraint("namespace", "name", name=op.f("pk_agents")),
    )
    op.create_table(
        "belief_citations",
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("is_verified", sa.Boolean(), nullable=False),
        sa.Column("tried_at", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("namespace", "url", name=op.f("pk_belief_citations")),
    )
    op.create_table(
        "belief_events",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("node_id", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("from_truth_value", sa.Text(), nullable=True),
        sa.Column("to_truth_value", sa.Text(), nullable=False),
        sa.Column("to_opinion", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("trigger", sa.Text(), nullable=False),
        sa.Column("evidence", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_belief_events")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_belief_events_namespace_id"), "belief_events", ["namespace", "id"], unique=False)
    op.create_table(
        "belief_feeds",
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("problem", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("namespace", "name", name=op.f("pk_belief_feeds")),
    )
    op.create_table(
        "belief_links",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("first_id", sa.Text(), nullable=False),
        sa.Column("second_id", sa.Text(), nullable=False),
        sa.Column("relation", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_belief_links")),
        sa.UniqueConstraint(
            "namespace", "first_id", "second_id", name=op.f("uq_belief_links_namespace_first_id_second_id")
        ),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "beliefs",
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("node_id", sa.Text(), nullable=False),
        sa.Column("is_stale", sa.Boolean(), nullable=False),
        sa.Column("truth_value", sa.Text(), nullable=True),
        sa.Column("opinion", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("is_escalated", sa.Boolean(), nullable=False),
        sa.Column("event_id", ROW_ID, nullable=True),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("is_prediction", sa.Boolean(), nullable=False),
        sa.Column("embedded_by", sa.Text(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=True),
        sa.Column("claim", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("namespace", "node_id", name=op.f("pk_beliefs")),
    )
    op.create_index(op.f("ix_beliefs_namespace_embedded_by"), "beliefs", ["namespace", "embedded_by"], unique=False)
    op.create_index(op.f("ix_beliefs_namespace_is_stale"), "beliefs", ["namespace", "is_stale"], unique=False)
    op.create_table(
        "briefings",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("query", sa.Text(), nullable=False),
        sa.Column("arm", sa.Text(), server_default="told", nullable=False),
        sa.Column("outcome", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_briefings")),
    )
    op.create_index(op.f("ix_briefings_namespace_at"), "briefings", ["namespace", "at"], unique=False)
    op.create_table(
        "category_records",
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("category", sa.Text(), nullable=False),
        sa.Column("hits", sa.Integer(), nullable=False),
        sa.Column("total", sa.Integer(), nullable=False),
        sa.Column("recalibration", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("namespace", "agent", "category", name=op.f("pk_category_records")),
    )
    op.create_table(
        "counters",
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("namespace", "name", name=op.f("pk_counters")),
    )
    op.create_table(
        "ledger_patterns",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("is_procedure", sa.Boolean(), nullable=False),
        sa.Column("gist", sa.Text(), nullable=False),
        sa.Column("embedded_by", sa.Text(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_ledger_patterns")),
        sa.UniqueConstraint("namespace", "agent", "label", name=op.f("uq_ledger_patterns_namespace_agent_label")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "lessons",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("text_key", sa.Text(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("status_reason", sa.Text(), nullable=True),
        sa.Column("status_cause", sa.Text(), nullable=True),
        sa.Column("yields_to", ROW_ID, nullable=True),
        sa.Column("settled", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("is_templated", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("blocking", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("outcomes", sa.Integer(), server_default="0", nullable=False),
        sa.Column("helped", sa.Integer(), server_default="0", nullable=False),
        sa.Column("support", sa.Integer(), nullable=False),
        sa.Column("category", sa.Text(), nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("applies_to", sa.Text(), nullable=False),
        sa.Column("poignancy", sa.Integer(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("judged_by", sa.Text(), nullable=False),
        sa.Column("first_seen_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("last_seen_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("tags", sa.JSON(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("when_to_use", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_lessons")),
        sa.UniqueConstraint("namespace", "name", name=op.f("uq_lessons_namespace_name")),
        sa.UniqueConstraint("namespace", "text_key", name=op.f("uq_lessons_namespace_text_key")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_lessons_namespace_revision"), "lessons", ["namespace", "revision"], unique=False)
    op.create_index(
        op.f("ix_lessons_namespace_settled_status"), "lessons", ["namespace", "settled", "status"], unique=False
    )
    op.create_index(op.f("ix_lessons_namespace_status"), "lessons", ["namespace", "status"], unique=False)
    op.create_index(op.f("ix_lessons_yields_to"), "lessons", ["yields_to"], unique=False)
    op.create_table(
        "messages",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("content_hash", sa.Text(), nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("received_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("warnings", sa.JSON(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_messages")),
        sa.UniqueConstraint("key", name=op.f("uq_messages_key")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_messages_namespace_state"), "messages", ["namespace", "state"], unique=False)
    op.create_index(op.f("ix_messages_namespace_subject"), "messages", ["namespace", "subject"], unique=False)
    op.create_table(
        "model_usage",
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("calls", sa.BigInteger(), nullable=False),
        sa.Column("unusable", sa.BigInteger(), nullable=False),
        sa.Column("input_tokens", sa.BigInteger(), nullable=False),
        sa.Column("output_tokens", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("namespace", "day", name=op.f("pk_model_usage")),
    )
    op.create_table(
        "namespaces",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_namespaces")),
    )
    op.create_table(
        "notices",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("subject_id", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_notices")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_notices_namespace_id"), "notices", ["namespace", "id"], unique=False)
    op.create_table(
        "proposals",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("status_note", sa.Text(), nullable=True),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("decided_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("accepted_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("reminded_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("accepted_in", sa.Text(), nullable=True),
        sa.Column("goal", sa.Text(), nullable=True),
        sa.Column("became", sa.Text(), nullable=True),
        sa.Column("candidate", sa.JSON(), nullable=False),
        sa.Column("gist", sa.Text(), nullable=False),
        sa.Column("embedded_by", sa.Text(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_proposals")),
        sa.UniqueConstraint("namespace", "name", name=op.f("uq_proposals_namespace_name")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_proposals_namespace_agent"), "proposals", ["namespace", "agent"], unique=False)
    op.create_index(op.f("ix_proposals_namespace_status"), "proposals", ["namespace", "status"], unique=False)
    op.create_table(
        "reflect_offers",
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("namespace", "agent", "label", name=op.f("pk_reflect_offers")),
    )
    op.create_table(
        "reflect_runs",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("trigger", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("verdict", sa.Text(), nullable=True),
        sa.Column("age", sa.Text(), nullable=True),
        sa.Column("line", sa.Text(), nullable=True),
        sa.Column("details", sa.JSON(), nullable=False),
        sa.Column("held", sa.JSON(none_as_null=True), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_reflect_runs")),
        sqlite_autoincrement=True,
    )
    op.create_index(
        op.f("ix_reflect_runs_namespace_agent_id"), "reflect_runs", ["namespace", "agent", "id"], unique=False
    )
    op.create_index(op.f("ix_reflect_runs_namespace_at"), "reflect_runs", ["namespace", "at"], unique=False)
    op.create_table(
        "reflect_states",
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("enrolled_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("since", sa.DateTime(timezone=True), nullable=True),
        sa.Column("last_run_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("reflected_id", ROW_ID, server_default="0", nullable=False),
        sa.Column("noted_id", ROW_ID, server_default="0", nullable=False),
        sa.Column("is_holding", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("last_digest_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("last_checked_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("last_checked", sa.Text(), nullable=True),
        sa.Column("runs", sa.Integer(), server_default="0", nullable=False),
        sa.Column("empty_runs", sa.Integer(), server_default="0", nullable=False),
        sa.Column("counters", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("namespace", "agent", name=op.f("pk_reflect_states")),
    )
    op.create_table(
        "research_claims",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("subject_key", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("level", sa.Text(), nullable=False),
        sa.Column("topic", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("updated_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("renewed_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("claim", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_research_claims")),
        sa.UniqueConstraint(
            "namespace", "subject_key", "name", name=op.f("uq_research_claims_namespace_subject_key_name")
        ),
    )
    op.create_table(
        "reviews",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("mode", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=True),
        sa.Column("hypothesis", sa.Text(), nullable=True),
        sa.Column("started_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("finished_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("results", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_reviews")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_reviews_namespace_id"), "reviews", ["namespace", "id"], unique=False)
    op.create_table(
        "routines",
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("described", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("decided", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("decided_by", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("namespace", "agent", "name", name=op.f("pk_routines")),
    )
    op.create_table(
        "schedules",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("last_slot", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_schedules")),
    )
    op.create_table(
        "skill_gaps",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("judged_by", sa.Text(), nullable=False),
        sa.Column("steps", sa.JSON(), nullable=False),
        sa.Column("gist", sa.Text(), nullable=False),
        sa.Column("embedded_by", sa.Text(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_skill_gaps")),
        sa.UniqueConstraint("namespace", "name", name=op.f("uq_skill_gaps_namespace_name")),
    )
    op.create_table(
        "spark_questions",
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("asks", sa.Integer(), nullable=False),
        sa.Column("sparks", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("category", sa.Text(), nullable=True),
        sa.Column("ask", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("namespace", "id", name=op.f("pk_spark_questions")),
    )
    op.create_table(
        "triggered_reviews",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("category", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("has_sparked", sa.Boolean(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_triggered_reviews")),
        sa.UniqueConstraint(
            "namespace", "agent", "kind", "subject", name=op.f("uq_triggered_reviews_namespace_agent_kind_subject")
        ),
    )
    op.create_index(op.f("ix_triggered_reviews_namespace_at"), "triggered_reviews", ["namespace", "at"], unique=False)
    op.create_table(
        "activity",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("message_id", ROW_ID, nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("session", sa.Text(), nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("amount", sa.Double(), nullable=True),
        sa.Column("channel", sa.Text(), nullable=True),
        sa.Column("failed", sa.Boolean(), nullable=False),
        sa.Column("request", sa.Text(), nullable=True),
        sa.Column("tags", sa.JSON(none_as_null=True), nullable=True),
        sa.ForeignKeyConstraint(
            ["message_id"], ["messages.id"], name=op.f("fk_activity_message_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_activity")),
        sa.UniqueConstraint("message_id", name=op.f("uq_activity_message_id")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_activity_namespace_agent_id"), "activity", ["namespace", "agent", "id"], unique=False)
    op.create_table(
        "agent_purposes",
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("message_id", ROW_ID, nullable=True),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("judged_by", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["message_id"], ["messages.id"], name=op.f("fk_agent_purposes_message_id")),
        sa.PrimaryKeyConstraint("namespace", "agent", "version", name=op.f("pk_agent_purposes")),
    )
    op.create_table(
        "alignment_checks",
        sa.Column("message_id", ROW_ID, nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("aligned", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["message_id"], ["messages.id"], name=op.f("fk_alignment_checks_message_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("message_id", name=op.f("pk_alignment_checks")),
    )
    op.create_index(
        op.f("ix_alignment_checks_namespace_agent_at"), "alignment_checks", ["namespace", "agent", "at"], unique=False
    )
    op.create_table(
        "aspirations",
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("category", sa.Text(), nullable=False),
        sa.Column("message_id", ROW_ID, nullable=True),
        sa.Column("description", sa.Text(), nullable=False),
        sa.Column("gist", sa.Text(), nullable=False),
        sa.Column("embedded_by", sa.Text(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(["message_id"], ["messages.id"], name=op.f("fk_aspirations_message_id")),
        sa.PrimaryKeyConstraint("namespace", "name", name=op.f("pk_aspirations")),
    )
    op.create_table(
        "belief_entries",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("feed", sa.Text(), nullable=False),
        sa.Column("node_id", sa.Text(), nullable=False),
        sa.Column("message_id", ROW_ID, nullable=True),
        sa.Column("truth_value", sa.Text(), nullable=False),
        sa.Column("confidence", sa.Double(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("is_annotation", sa.Boolean(), nullable=False),
        sa.Column("place", sa.Text(), nullable=True),
        sa.Column("claim", sa.Text(), nullable=False),
        sa.Column("evidence", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["message_id"], ["messages.id"], name=op.f("fk_belief_entries_message_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_belief_entries")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_belief_entries_message_id"), "belief_entries", ["message_id"], unique=False)
    op.create_index(op.f("ix_belief_entries_namespace_feed"), "belief_entries", ["namespace", "feed"], unique=False)
    op.create_index(
        op.f("ix_belief_entries_namespace_node_id"), "belief_entries", ["namespace", "node_id"], unique=False
    )
    op.create_table(
        "briefed_lessons",
        sa.Column("briefing_id", sa.Text(), nullable=False),
        sa.Column("lesson_id", ROW_ID, nullable=False),
        sa.Column("rank", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["briefing_id"], ["briefings.id"], name=op.f("fk_briefed_lessons_briefing_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["lesson_id"], ["lessons.id"], name=op.f("fk_briefed_lessons_lesson_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("briefing_id", "lesson_id", name=op.f("pk_briefed_lessons")),
    )
    op.create_index(op.f("ix_briefed_lessons_lesson_id"), "briefed_lessons", ["lesson_id"], unique=False)
    op.create_table(
        "conflicts",
        sa.Column("message_id", ROW_ID, nullable=False),
        sa.Column("content_hash", sa.Text(), nullable=False),
        sa.Column("received_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["message_id"], ["messages.id"], name=op.f("fk_conflicts_message_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("message_id", "content_hash", name=op.f("pk_conflicts")),
    )
    op.create_table(
        "goals",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("claimed_by", sa.Text(), nullable=True),
        sa.Column("claim_expires_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("message_id", ROW_ID, nullable=True),
        sa.Column("discovered_by", sa.Text(), nullable=False),
        sa.Column("depth", sa.Integer(), nullable=False),
        sa.Column("judged_by", sa.Text(), nullable=False),
        sa.Column("filed_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("not_before", sa.DateTime(timezone=True), nullable=True),
        sa.Column("origin_signal", sa.Text(), nullable=False),
        sa.Column("priority", sa.Text(), nullable=False),
        sa.Column("category", sa.Text(), nullable=False),
        sa.Column("discovery_type", sa.Text(), nullable=True),
        sa.Column("aspiration_id", sa.Text(), nullable=True),
        sa.Column("hypothesis_id", sa.Text(), nullable=True),
        sa.Column("source", sa.Text(), nullable=True),
        sa.Column("skill", sa.Text(), nullable=True),
        sa.Column("handoff_from", sa.Text(), nullable=False),
        sa.Column("handoff_to", sa.Text(), nullable=True),
        sa.Column("participants", sa.JSON(), nullable=False),
        sa.Column("blocked_by", sa.JSON(), nullable=False),
        sa.Column("outcomes", sa.JSON(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("description", sa.Text(), nullable=False),
        sa.Column("gist", sa.Text(), nullable=False),
        sa.Column("embedded_by", sa.Text(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(["message_id"], ["messages.id"], name=op.f("fk_goals_message_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_goals")),
        sa.UniqueConstraint("namespace", "name", name=op.f("uq_goals_namespace_name")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_goals_message_id"), "goals", ["message_id"], unique=False)
    op.create_index(op.f("ix_goals_namespace_filed_at"), "goals", ["namespace", "filed_at"], unique=False)
    op.create_index(op.f("ix_goals_namespace_status"), "goals", ["namespace", "status"], unique=False)
    op.create_table(
        "hypotheses",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("stage", sa.Text(), nullable=False),
        sa.Column("horizon", sa.Text(), nullable=False),
        sa.Column("category", sa.Text(), nullable=False),
        sa.Column("confidence", sa.Double(), nullable=False),
        sa.Column("stated_confidence", sa.Double(), nullable=False),
        sa.Column("calibrated_confidence", sa.Double(), nullable=False),
        sa.Column("formed_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("resolves_no_earlier_than", sa.DateTime(timezone=True), nullable=False),
        sa.Column("resolves_by", sa.DateTime(timezone=True), nullable=False),
        sa.Column("stored_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("ends_with_session", sa.Boolean(), nullable=False),
        sa.Column("message_id", ROW_ID, nullable=True),
        sa.Column("source_goal", sa.Text(), nullable=True),
        sa.Column("session_id", sa.Text(), nullable=True),
        sa.Column("briefing_id", sa.Text(), nullable=True),
        sa.Column("judged_by", sa.Text(), nullable=False),
        sa.Column("hypothesis_type", sa.Text(), nullable=True),
        sa.Column("evaluation_method", sa.Text(), nullable=True),
        sa.Column("research_depth", sa.Text(), nullable=True),
        sa.Column("impact", sa.Double(), nullable=True),
        sa.Column("waits_for", sa.Text(), nullable=True),
        sa.Column("gap_type", sa.Text(), nullable=True),
        sa.Column("shelved_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("outcome", sa.Text(), nullable=True),
        sa.Column("outcome_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("closed_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("surprise", sa.Integer(), nullable=True),
        sa.Column("agreement", sa.Text(), nullable=True),
        sa.Column("had_open_goal", sa.Boolean(), nullable=True),
        sa.Column("dissent", sa.Text(), nullable=True),
        sa.Column("awaits_learning", sa.Boolean(), nullable=False),
        sa.Column("awaits_belief", sa.Boolean(), nullable=True),
        sa.Column("reflected_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("cause", sa.Text(), nullable=True),
        sa.Column("encoding_score", sa.Double(), nullable=True),
        sa.Column("replayed_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("replay_count", sa.Integer(), nullable=False),
        sa.Column("sources", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("applied", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("check", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("claim", sa.Text(), nullable=False),
        sa.Column("resolution_criteria", sa.Text(), nullable=True),
        sa.Column("resolution_url", sa.Text(), nullable=True),
        sa.Column("reasoning", sa.Text(), nullable=True),
        sa.Column("premortem", sa.Text(), nullable=True),
        sa.Column("adjustments", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("resolves_when", sa.Text(), nullable=True),
        sa.Column("consumer", sa.Text(), nullable=True),
        sa.Column("outcome_detail", sa.Text(), nullable=True),
        sa.Column("context", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("reconciliation", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("lessons", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("replay_note", sa.Text(), nullable=True),
        sa.Column("gist", sa.Text(), nullable=False),
        sa.Column("embedded_by", sa.Text(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(["message_id"], ["messages.id"], name=op.f("fk_hypotheses_message_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_hypotheses")),
        sa.UniqueConstraint("namespace", "name", name=op.f("uq_hypotheses_namespace_name")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_hypotheses_message_id"), "hypotheses", ["message_id"], unique=False)
    op.create_index(
        op.f("ix_hypotheses_namespace_agent_outcome_at"),
        "hypotheses",
        ["namespace", "agent", "outcome_at"],
        unique=False,
    )
    op.create_index(
        op.f("ix_hypotheses_namespace_awaits_belief"), "hypotheses", ["namespace", "awaits_belief"], unique=False
    )
    op.create_index(
        op.f("ix_hypotheses_namespace_awaits_learning_surprise"),
        "hypotheses",
        ["namespace", "awaits_learning", "surprise"],
        unique=False,
    )
    op.create_index(op.f("ix_hypotheses_namespace_closed_at"), "hypotheses", ["namespace", "closed_at"], unique=False)
    op.create_index(op.f("ix_hypotheses_namespace_id"), "hypotheses", ["namespace", "id"], unique=False)
    op.create_index(op.f("ix_hypotheses_namespace_stage_id"), "hypotheses", ["namespace", "stage", "id"], unique=False)
    op.create_table(
        "hypothesis_evidence",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("hypothesis", sa.Text(), nullable=False),
        sa.Column("message_id", ROW_ID, nullable=True),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("source_type", sa.Text(), nullable=False),
        sa.Column("verdict", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("stored_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("pointer", sa.Text(), nullable=True),
        sa.Column("override", sa.Text(), nullable=True),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["message_id"], ["messages.id"], name=op.f("fk_hypothesis_evidence_message_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_hypothesis_evidence")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_hypothesis_evidence_message_id"), "hypothesis_evidence", ["message_id"], unique=False)
    op.create_index(
        op.f("ix_hypothesis_evidence_namespace_hypothesis"),
        "hypothesis_evidence",
        ["namespace", "hypothesis"],
        unique=False,
    )
    op.create_table(
        "jobs",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("task", sa.Text(), nullable=False),
        sa.Column("message_id", ROW_ID, nullable=True),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("argument", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("due_at", sa.Double(), nullable=False),
        sa.Column("lease", sa.Text(), nullable=True),
        sa.Column("lease_expires_at", sa.Double(), nullable=True),
        sa.Column("solo", sa.Boolean(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("last_error", sa.Text(), nullable=True),
        sa.Column("waits_for", sa.Text(), nullable=True),
        sa.Column("finished_at", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(["message_id"], ["messages.id"], name=op.f("fk_jobs_message_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_jobs")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_jobs_lease"), "jobs", ["lease"], unique=False)
    op.create_index(op.f("ix_jobs_message_id"), "jobs", ["message_id"], unique=False)
    op.create_index(
        op.f("ix_jobs_state_namespace_task_due_at_id"),
        "jobs",
        ["state", "namespace", "task", "due_at", "id"],
        unique=False,
    )
    op.create_table(
        "journal",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("message_id", ROW_ID, nullable=True),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("is_evolution", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("event", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["message_id"], ["messages.id"], name=op.f("fk_journal_message_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_journal")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_journal_message_id"), "journal", ["message_id"], unique=False)
    op.create_index(op.f("ix_journal_namespace_agent_id"), "journal", ["namespace", "agent", "id"], unique=False)
    op.create_table(
        "ledger_observations",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("pattern_id", ROW_ID, nullable=False),
        sa.Column("message_id", ROW_ID, nullable=True),
        sa.Column("written_by", ROW_ID, nullable=True),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("session", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("is_external", sa.Boolean(), nullable=False),
        sa.Column("is_offered", sa.Boolean(), nullable=False),
        sa.Column("is_ephemeral", sa.Boolean(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("fix", sa.Text(), nullable=True),
        sa.Column("steps", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["message_id"], ["messages.id"], name=op.f("fk_ledger_observations_message_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["pattern_id"], ["ledger_patterns.id"], name=op.f("fk_ledger_observations_pattern_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_ledger_observations")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_ledger_observations_message_id"), "ledger_observations", ["message_id"], unique=False)
    op.create_index(op.f("ix_ledger_observations_pattern_id"), "ledger_observations", ["pattern_id"], unique=False)
    op.create_table(
        "lesson_changes",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("lesson_id", ROW_ID, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("cause", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["lesson_id"], ["lessons.id"], name=op.f("fk_lesson_changes_lesson_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_lesson_changes")),
    )
    op.create_index(op.f("ix_lesson_changes_lesson_id"), "lesson_changes", ["lesson_id"], unique=False)
    op.create_table(
        "lesson_citations",
        sa.Column("lesson_id", ROW_ID, nullable=False),
        sa.Column("node_id", sa.Text(), nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("doubt", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["lesson_id"], ["lessons.id"], name=op.f("fk_lesson_citations_lesson_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("lesson_id", "node_id", name=op.f("pk_lesson_citations")),
    )
    op.create_index(
        op.f("ix_lesson_citations_namespace_node_id"), "lesson_citations", ["namespace", "node_id"], unique=False
    )
    op.create_table(
        "lesson_evidence",
        sa.Column("lesson_id", ROW_ID, nullable=False),
        sa.Column("message_id", ROW_ID, nullable=False),
        sa.Column("judged_by", sa.Text(), nullable=False),
        sa.Column("supports", sa.Boolean(), nullable=False),
        sa.Column("briefing_id", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["lesson_id"], ["lessons.id"], name=op.f("fk_lesson_evidence_lesson_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["message_id"], ["messages.id"], name=op.f("fk_lesson_evidence_message_id")),
        sa.PrimaryKeyConstraint("lesson_id", "message_id", name=op.f("pk_lesson_evidence")),
    )
    op.create_index(op.f("ix_lesson_evidence_message_id"), "lesson_evidence", ["message_id"], unique=False)
    op.create_table(
        "lesson_passages",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("lesson_id", ROW_ID, nullable=False),
        sa.Column("message_id", ROW_ID, nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("embedded_by", sa.Text(), nullable=False),
        sa.Column("situation", sa.Text(), nullable=False),
        sa.Column("vectors", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(
            ["lesson_id"], ["lessons.id"], name=op.f("fk_lesson_passages_lesson_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["message_id"], ["messages.id"], name=op.f("fk_lesson_passages_message_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_lesson_passages")),
        sa.UniqueConstraint("lesson_id", "digest", name=op.f("uq_lesson_passages_lesson_id_digest")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_lesson_passages_message_id"), "lesson_passages", ["message_id"], unique=False)
    op.create_index(
        op.f("ix_lesson_passages_namespace_embedded_by"), "lesson_passages", ["namespace", "embedded_by"], unique=False
    )
    op.create_index(
        op.f("ix_lesson_passages_namespace_revision"), "lesson_passages", ["namespace", "revision"], unique=False
    )
    op.create_table(
        "measurements",
        sa.Column("message_id", ROW_ID, nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("metric", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("value", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["message_id"], ["messages.id"], name=op.f("fk_measurements_message_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("message_id", name=op.f("pk_measurements")),
    )
    op.create_index(
        op.f("ix_measurements_namespace_metric_at"), "measurements", ["namespace", "metric", "at"], unique=False
    )
    op.create_table(
        "operator_replies",
        sa.Column("message_id", ROW_ID, nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["message_id"], ["messages.id"], name=op.f("fk_operator_replies_message_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("message_id", name=op.f("pk_operator_replies")),
    )
    op.create_index(op.f("ix_operator_replies_namespace_at"), "operator_replies", ["namespace", "at"], unique=False)
    op.create_table(
        "patterns",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("is_meta", sa.Boolean(), nullable=False),
        sa.Column("judged_by", sa.Text(), nullable=False),
        sa.Column("first_message_id", ROW_ID, nullable=False),
        sa.Column("held", sa.Integer(), nullable=False),
        sa.Column("outcomes", sa.Integer(), nullable=False),
        sa.Column("conditions", sa.Text(), nullable=False),
        sa.Column("expected_outcome", sa.Text(), nullable=False),
        sa.Column("gist", sa.Text(), nullable=False),
        sa.Column("embedded_by", sa.Text(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(["first_message_id"], ["messages.id"], name=op.f("fk_patterns_first_message_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_patterns")),
        sa.UniqueConstraint("namespace", "name", name=op.f("uq_patterns_namespace_name")),
    )
    op.create_table(
        "reflection_causes",
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("category", sa.Text(), nullable=False),
        sa.Column("cause", sa.Text(), nullable=False),
        sa.Column("reflections", sa.Integer(), nullable=False),
        sa.Column("message_id", ROW_ID, nullable=True),
        sa.Column("signature", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["message_id"], ["messages.id"], name=op.f("fk_reflection_causes_message_id"), ondelete="SET NULL"
        ),
        sa.PrimaryKeyConstraint("namespace", "agent", "category", "cause", name=op.f("pk_reflection_causes")),
    )
    op.create_table(
        "research_claim_evidence",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("claim_id", ROW_ID, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("confidence", sa.Text(), nullable=False),
        sa.Column("evidence", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["claim_id"], ["research_claims.id"], name=op.f("fk_research_claim_evidence_claim_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_research_claim_evidence")),
    )
    op.create_index(op.f("ix_research_claim_evidence_claim_id"), "research_claim_evidence", ["claim_id"], unique=False)
    op.create_table(
        "sessions",
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("message_id", ROW_ID, nullable=False),
        sa.Column("closed_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["message_id"], ["messages.id"], name=op.f("fk_sessions_message_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("namespace", "agent", "name", name=op.f("pk_sessions")),
    )
    op.create_table(
        "skill_gap_encounters",
        sa.Column("gap_id", ROW_ID, nullable=False),
        sa.Column("message_id", ROW_ID, nullable=False),
        sa.ForeignKeyConstraint(
            ["gap_id"], ["skill_gaps.id"], name=op.f("fk_skill_gap_encounters_gap_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["message_id"], ["messages.id"], name=op.f("fk_skill_gap_encounters_message_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("gap_id", "message_id", name=op.f("pk_skill_gap_encounters")),
    )
    op.create_table(
        "spark_runs",
        sa.Column("message_id", ROW_ID, nullable=False),
        sa.Column("is_misaligned", sa.Boolean(), nullable=False),
        sa.Column("asked", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["message_id"], ["messages.id"], name=op.f("fk_spark_runs_message_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("message_id", name=op.f("pk_spark_runs")),
    )
    op.create_table(
        "trail",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("message_id", ROW_ID, nullable=False),
        sa.Column("step", sa.Text(), nullable=False),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("record_id", sa.Text(), nullable=True),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["message_id"], ["messages.id"], name=op.f("fk_trail_message_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_trail")),
    )
    op.create_index(op.f("ix_trail_message_id"), "trail", ["message_id"], unique=False)
    op.create_table(
        "dead_letters",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=True),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("job_id", ROW_ID, nullable=True),
        sa.Column("entry_digest", sa.Text(), nullable=True),
        sa.Column("body", sa.Text(), nullable=True),
        sa.Column("body_is_whole", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name=op.f("fk_dead_letters_job_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_dead_letters")),
        sa.UniqueConstraint("entry_digest", name=op.f("uq_dead_letters_entry_digest")),
        sa.UniqueConstraint("job_id", name=op.f("uq_dead_letters_job_id")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_dead_letters_namespace_subject"), "dead_letters", ["namespace", "subject"], unique=False)
    op.create_table(
        "hypothesis_lookups",
        sa.Column("hypothesis_id", ROW_ID, nullable=False),
        sa.Column("checked_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("researched_at", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(
            ["hypothesis_id"], ["hypotheses.id"], name=op.f("fk_hypothesis_lookups_hypothesis_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("hypothesis_id", name=op.f("pk_hypothesis_lookups")),
    )
    op.create_table(
        "model_replies",
        sa.Column("job_id", ROW_ID, nullable=False),
        sa.Column("topic", sa.Text(), nullable=False),
        sa.Column("reply", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name=op.f("fk_model_replies_job_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("job_id", "topic", name=op.f("pk_model_replies")),
    )
