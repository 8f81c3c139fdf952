"""What all commands share: saved settings, errors and exit codes, the daemon, and the current project."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from hmr import __version__
from hmr.connection import Connection, Json
from hmr.errors import HMRError, NotRunning
from hmr.repository import project_of
from service import installation
from service.cli.output import safe, warn

NOT_RUNNING = 3
# Stands for the current project until the settings, which say where the daemon is, have been loaded.
_HERE = object()


class Command(click.Command):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.params.append(click.Option(["--settings"], type=Path, hidden=True))

    def invoke(self, context: click.Context) -> Any:
        try:
            installation.load_settings(context.params.pop("settings"))
            if context.params.get("project") is _HERE:
                context.params["project"] = project_here()
            return super().invoke(context)
        except NotRunning as error:
            failure = click.ClickException(str(error).replace("hmr serve", installation.to_type("serve")))
            failure.exit_code = NOT_RUNNING  # type: ignore[misc]
            raise failure from None
        except HMRError as error:
            raise click.ClickException(safe(str(error).replace("POST /reindex", "`hmr reindex`"))) from None
        except (PermissionError, IsADirectoryError, NotADirectoryError) as error:
            raise click.FileError(str(error.filename), error.strerror) from None


@click.group(epilog="Exit codes: 0 done, 1 refused or no answer, 2 wrong usage, 3 the daemon is not running.")
@click.version_option(__version__)
def commands() -> None:
    """HMR, a local memory for AI agents."""


def command(example: str, name: str | None = None, group: click.Group = commands) -> Callable[..., click.Command]:
    return group.command(name, cls=Command, epilog=f"Example: hmr {example}")


json_option = click.option("--json", "as_json", is_flag=True, help="Print the daemon's reply as JSON.")
project_option = click.option(
    "--project",
    callback=lambda _context, _option, given: _HERE if given is None else given or None,
    help="Instead of the current repository. An empty name means every project.",
)


def project_here() -> str | None:
    return project_of(Path(), Connection().call).name


def ask_daemon(route: str, id: str = "", /, **fields: Any) -> Json:
    method, path = route.split()
    # The context is the command's own, so it warns once. Other threads have none.
    context = click.get_current_context(silent=True)
    if context and "hmr.outdated" not in context.meta and context.info_name != "stop":
        context.meta["hmr.outdated"] = remedy = installation.outdated_daemon(Connection())
        if remedy:
            warn(remedy)
    reply = Connection().call(method, path, fields, id)
    for warning in reply.get("warnings", ()):
        warn(warning)
    return reply


def printed_as_json(reply: Json, as_json: bool) -> bool:
    if as_json:
        click.echo(json.dumps(reply, indent=2))
    return as_json
