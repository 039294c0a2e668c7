"""Take candidates through the gates, raise them as proposals, and follow those up."""
