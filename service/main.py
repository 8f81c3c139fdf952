"""The `hmr` command's entry. The hook runs on every prompt, so it is reached before anything heavy is imported."""

import sys


def main() -> None:
    if sys.argv[1:2] == ["hook"] and sys.argv[2:] != ["--help"]:
        from service.agents import hook

        hook.main(sys.argv[2:])
    else:
        from service.cli import commands

        commands(prog_name="hmr")
