"""The ways in: the command line, HTTP, the dashboard and the local service. They call use cases and hold no rules."""
