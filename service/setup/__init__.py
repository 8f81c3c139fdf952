"""What `hmr setup` and `hmr service` do: edit the agent hosts' configs, and start the daemon at login."""
