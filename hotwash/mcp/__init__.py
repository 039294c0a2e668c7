"""The MCP server. Its tools call the HTTP API, so a token reaches the same things either way."""
