"""The `hmr` command."""

import click

from hmr import __version__
from service.cli import admin, doctor, importing, memories, setup


@click.group(
    commands=[*memories.COMMANDS, *admin.COMMANDS, *importing.COMMANDS, *setup.COMMANDS, doctor.doctor],
    epilog="Exit codes: 0 done, 1 refused or no answer, 2 wrong usage, 3 the daemon is not running.",
)
@click.version_option(__version__)
def commands() -> None:
    """HMR, a local memory for AI agents."""
