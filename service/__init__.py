"""The daemon, its HTTP and MCP interfaces, and the command line. Private: programs use the `hmr` package or HTTP."""
