"""Bringing memories in and taking them out: imports, exports and backups."""
