"""Commands that connect agent hosts, and run the daemon at login."""

import json
import os
import sys

import click

from hmr.connection import Connection
from hmr.errors import BadInput, Unavailable
from service import installation
from service.cli.base import command, commands
from service.cli.output import say, table, warn
from service.setup import autostart, hosts
from service.setup.file_changes import BACKUP, Change, OwnFile, command_on_path, saved_settings, whole_file

_PRINTED = ("HMR_HOST", "HMR_PORT", "HMR_STORAGE_PATH", "HMR_KEY_FILE", "HMR_CACHE_PATH")


@command("setup --dry-run")
@click.option("--remove", is_flag=True, help="Undo the set-up. Your memories stay.")
@click.option("--dry-run", is_flag=True, help="Only show what would change.")
@click.option("--yes", "-y", is_flag=True, help="Don't ask first.")
@click.option("--capture/--no-capture", default=None, help="Also keep what you and the agent say, for a time.")
@click.option("--no-path", is_flag=True, help="Don't put `hmr` in ~/.local/bin.")
@click.option("--print", "only_print", is_flag=True, help="Print the entry for any other MCP client.")
def setup(remove: bool, dry_run: bool, yes: bool, capture: bool | None, no_path: bool, only_print: bool) -> None:
    """Add HMR's MCP server, permissions, hooks and skills to the agent hosts that are installed."""
    if only_print:
        return _print_entry()
    if capture is not None:
        os.environ["HMR_CAPTURE"] = "on" if capture else ""
    if installation.is_on("HMR_CAPTURE", default=False) and not remove:
        from hmr.settings import read_settings

        days = read_settings().capture_days
        warn(f"Your prompts and the agent's replies are kept for {days} days. --no-capture stops that.")
    found = [host for host in hosts.hosts() if host.installed]
    if not (found or remove):
        names = ", ".join(host.name for host in hosts.hosts())
        raise click.ClickException(
            f"No host was found ({names}). For any other: {installation.to_type('setup', '--print')}"
        )
    planned: dict[Change, str] = {}
    refused = False
    for host in found:
        try:
            planned = dict.fromkeys(host.changes(remove=remove), host.name) | planned
        except BadInput as error:
            warn(f"{host.name}: {error}")
            refused = True
    planned |= dict.fromkeys(_removing_the_settings() if remove else saved_settings(), "HMR")
    shortcut = command_on_path()
    if remove or not (no_path or os.name == "nt" or _is_taken(shortcut)):
        planned |= dict.fromkeys(shortcut.changes(remove=remove), "HMR")
    steps = sorted((name, step, str(each.path)) for each, name in planned.items() for step in each.steps)
    table(["for", "change", "file"], steps, "Nothing to change.")
    if planned and not dry_run:
        if sys.stdin.isatty() and not yes:
            click.confirm("Go ahead?", default=True, abort=True)
        for change in planned:
            change.make()
        say(f"Done. Restart your agents. Each file that was edited has a copy beside it, ending {BACKUP}.")
        if not remove:
            _warn_of_a_passphrase()
            for host in (host for host in found if host.next_step and host.name in planned.values()):
                say(host.next_step)
            if shortcut.path.exists() and str(shortcut.path.parent) not in os.get_exec_path():
                say(f"To type just `hmr`, add {shortcut.path.parent} to your PATH.")
            say(f"To try what was set up: {installation.to_type('doctor')}")
            say(f"To have the daemon start at login: {installation.to_type('service', 'install')}")
    sys.exit(int(refused))


@commands.group(epilog="Example: hmr service install")
def service() -> None:
    """Run the daemon at login."""


@command("service install", group=service)
def install() -> None:
    """Start the daemon now and at every login, with the HMR_* settings of this shell."""
    manager, running = autostart.manager(), Connection(timeout=5).is_up()
    for change in saved_settings() + whole_file(manager.path, "", manager.definition()):
        change.make()
    say(f"Wrote {manager.path}.")
    _warn_of_a_passphrase()
    manager.enable(now=not running)
    say("A daemon is already running, so the service takes over at the next login." if running else "Started.")


@command("service uninstall", group=service)
def uninstall() -> None:
    """Stop the service, and no longer start it at login. Your memories stay."""
    manager = autostart.manager()
    if manager.path.exists():
        try:
            manager.disable()
        except Unavailable as error:
            raise Unavailable(f"{error} Then delete {manager.path}.") from None
        manager.path.unlink()
    say("The service is not installed now.")


@command("service status", group=service)
def status() -> None:
    """Say whether the service is installed and running. Exits 1 if it is not."""
    manager = autostart.manager()
    active = manager.path.exists() and manager.is_active()
    state = "running" if active else "not running"
    say(f"Installed at {manager.path}, and {state}." if manager.path.exists() else "Not installed.")
    sys.exit(int(not active))


def _print_entry() -> None:
    entry = hosts.server("mcpServers")
    # The saved settings may not exist, or not be this shell's. Secrets stay out of what is printed.
    given = {name: value for name, value in installation.settings_to_save().items() if name in _PRINTED}
    click.echo(json.dumps({"mcpServers": {hosts.NAME: entry.value | ({"env": given} if given else {})}}, indent=2))
    warn(f"A client that speaks HTTP can use {Connection().url}/mcp. Have it ask before {hosts.FORGET}.")
    if unsaved := saved_settings() and sorted(installation.settings_to_save().keys() - given.keys()):
        warn(f"Add these to its `env` too: {', '.join(unsaved)}.")


def _is_taken(shortcut: OwnFile) -> bool:
    """By pipx, uv or another program."""
    return shortcut.path.is_symlink() or (shortcut.path.exists() and not shortcut.is_ours(shortcut.path.read_bytes()))


def _removing_the_settings() -> list[Change]:
    """Removing the set-up also removes the saved settings, unless the login service still reads them."""
    if sys.platform in ("linux", "darwin") and autostart.manager().path.exists():
        return []
    places = [f"{name}={os.environ[name]}" for name in ("HMR_STORAGE_PATH", "HMR_KEY_FILE") if name in os.environ]
    what = "remove the saved settings" + (f" (to reach this store, set {' '.join(places)})" if places else "")
    return whole_file(installation.settings_file(), what, None)


def _warn_of_a_passphrase() -> None:
    if os.environ.get("HMR_KEY"):
        warn("HMR_KEY is never saved, so only you can start the daemon. For others to, put it in HMR_KEY_FILE.")
