"""Commands that connect agent hosts, and run the daemon at login. What they import stays out of other commands."""

import os
import sys
from typing import TYPE_CHECKING

import click

from hmr.connection import Connection
from hmr.errors import BadInput, Unavailable
from service import installation
from service.cli.base import command
from service.cli.output import say, table, warn

if TYPE_CHECKING:
    from service.wiring.changes import Change


@command("setup --dry-run")
@click.option("--remove", is_flag=True, help="Undo the set-up. Your memories stay.")
@click.option("--dry-run", is_flag=True, help="Only show what would change.")
@click.option("--yes", "-y", is_flag=True, help="Don't ask first.")
def setup(remove: bool, dry_run: bool, yes: bool) -> None:
    """Add HMR's MCP server, skills and hooks to the agent hosts that are installed."""
    from service.wiring import changes, hosts

    found = [host for host in hosts.hosts() if host.installed]
    if not found:
        names = ", ".join(host.name for host in hosts.hosts())
        raise click.ClickException(f"No host was found ({names}). Any MCP host can run: {installation.to_type('mcp')}")
    planned: dict[Change, str] = {}
    refused = False
    for host in found:
        try:
            planned = dict.fromkeys(host.changes(remove=remove), host.name) | planned
        except BadInput as error:
            warn(f"{host.name}: {error}")
            refused = True
    planned |= dict.fromkeys(_removing_the_settings() if remove else changes.saved_settings(), "HMR")
    table(
        ["for", "change", "file"],
        sorted((name, each.what, str(each.path)) for each, name in planned.items()),
        "Nothing to change.",
    )
    if planned and not dry_run:
        if sys.stdin.isatty() and not yes:
            click.confirm("Go ahead?", default=True, abort=True)
        for change in planned:
            change.make()
        say(f"Done. Restart your agents. Each file that was edited has a copy beside it, ending {changes.BACKUP}.")
        if not remove:
            _warn_of_a_passphrase()
            say(f"To have the daemon start at login: {installation.to_type('service', 'install')}")
    sys.exit(int(refused))


@command("service install")
def install() -> None:
    """Start the daemon now and at every login, with the HMR_* settings of this shell."""
    from service.wiring import changes, login

    manager, running = login.manager(), Connection(timeout=5).is_up()
    for change in changes.saved_settings() + changes.whole_file(manager.path, "", manager.definition()):
        change.make()
    say(f"Wrote {manager.path}.")
    _warn_of_a_passphrase()
    manager.enable(now=not running)
    say("A daemon is already running, so the service takes over at the next login." if running else "Started.")


@command("service uninstall")
def uninstall() -> None:
    """Stop the service, and no longer start it at login. Your memories stay."""
    from service.wiring import login

    manager = login.manager()
    if manager.path.exists():
        try:
            manager.disable()
        except Unavailable as error:
            raise Unavailable(f"{error} Then delete {manager.path}.") from None
        manager.path.unlink()
    say("The service is not installed now.")


@command("service status")
def status() -> None:
    """Say whether the service is installed and running. Exits 1 if it is not."""
    from service.wiring import login

    manager = login.manager()
    active = manager.path.exists() and manager.is_active()
    say(
        f"Installed at {manager.path}, and {'running' if active else 'not running'}."
        if manager.path.exists()
        else "Not installed."
    )
    sys.exit(int(not active))


def _removing_the_settings() -> "list[Change]":
    """The saved settings go with the set-up, unless the login service still reads them."""
    from service.wiring import changes, login

    if sys.platform in ("linux", "darwin") and login.manager().path.exists():
        return []
    places = [f"{name}={os.environ[name]}" for name in ("HMR_STORAGE_PATH", "HMR_KEY_FILE") if name in os.environ]
    what = "remove the saved settings" + (f" (to reach this store, set {' '.join(places)})" if places else "")
    return changes.whole_file(installation.settings_file(), what, None)


def _warn_of_a_passphrase() -> None:
    if os.environ.get("HMR_KEY"):
        warn("HMR_KEY is never saved, so only you can start the daemon. For others to, put it in HMR_KEY_FILE.")


service = click.Group(
    "service", [install, uninstall, status], help="Run the daemon at login.", epilog="Example: hmr service install"
)
COMMANDS = [setup, service]
