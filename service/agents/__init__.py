"""How agents reach the daemon without being told: MCP tools and Claude Code's hooks."""
