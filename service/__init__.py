"""The daemon's faces. Private: programs use the `hmr` package or HTTP."""
