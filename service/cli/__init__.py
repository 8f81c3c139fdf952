"""The `hmr` command. Importing a module registers its commands."""

from service.cli import admin, backups, doctor, forget, imports, memories, projects, setup, tasks
from service.cli.base import commands

__all__ = ["admin", "backups", "commands", "doctor", "forget", "imports", "memories", "projects", "setup", "tasks"]
