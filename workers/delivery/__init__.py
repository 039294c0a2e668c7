"""From a published message to a job that is applied exactly once."""
