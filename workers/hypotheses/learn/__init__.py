"""Turn outcomes into lessons and patterns."""
