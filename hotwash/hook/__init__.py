"""The hook for Claude Code. It runs before every command, so it imports only the standard library."""
