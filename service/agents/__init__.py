"""What agents call: the MCP tools and the hooks."""
