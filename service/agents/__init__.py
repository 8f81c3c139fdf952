"""What agents call: the MCP tools and Claude Code's hooks."""
