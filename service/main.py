"""The `hmr` command's entry. Hosts wait for the hook and the MCP server, so those come before any heavy import."""

import gc
import os
import sys


def main() -> None:
    name, arguments = "".join(sys.argv[1:2]), sys.argv[2:]
    if name == "hook" and arguments != ["--help"]:
        gc.disable()  # The prompt waits for this process, so it neither collects garbage nor tidies up.
        from service.agents import hook

        hook.main(arguments)
        os._exit(0)
    elif name == "mcp" and arguments[::2] in ([], ["--settings"]) and len(arguments) != 1:
        from service.agents import stdio

        stdio.main(arguments)
    else:
        from service.cli import commands

        commands(prog_name="hmr")
