"""Commands about projects, and the briefing that an agent gets in one."""

import sys
from pathlib import Path

import click

from hmr.connection import Connection
from hmr.repository import project_of
from service.cli.base import ask_daemon, command, commands, json_option, printed_as_json, project_here, project_option
from service.cli.output import say, table, warn


@command("brief")
@project_option
@json_option
def brief(project: str | None, as_json: bool) -> None:
    """Print what an agent is told when a conversation starts here."""
    reply = ask_daemon("POST /hook", event="start", project=project)
    if project_of(Path(), Connection().call) == (project, False):
        reply |= {"text": "", "memory_ids": []}
        warn("The hooks are off in this repository. `hmr project on` starts them.")
    if not printed_as_json(reply, as_json):
        say(reply["text"]) if reply["text"] else warn("An agent would be told nothing.")


@commands.group(epilog="Example: hmr project list")
def project() -> None:
    """List, rename and merge projects, or stop the hooks in one."""


@command("project list", name="list", group=project)
@json_option
def list_projects(as_json: bool) -> None:
    """List the projects, and the folders that they were seen in."""
    here, reply = project_here(), ask_daemon("GET /projects")
    if not printed_as_json(reply, as_json):
        rows = [
            (
                each["name"],
                each["memories"],
                each["states"],
                ", ".join(["here"] * (each["name"] == here) + ["hooks off"] * (not each["hooks"])),
                ", ".join(checkout["path"] for checkout in each["repositories"]),
            )
            for each in reply["projects"]
        ]
        table(["project", "memories", "tasks", "", "folders"], rows, "No projects.")


@command("project rename web shop", group=project)
@click.argument("name")
@click.argument("to", metavar="NEW_NAME")
@json_option
def rename(name: str, to: str, as_json: bool) -> None:
    """Give a project another name. Its memories, tasks and repositories go with it."""
    if not printed_as_json(reply := ask_daemon("POST /projects/rename", project=name, to=to), as_json):
        say(f"{name} is now {reply['name']}.")


@command("project merge shop-old shop", group=project)
@click.argument("name")
@click.argument("into")
@click.option("--yes", "-y", is_flag=True, help="Don't ask first.")
@json_option
def merge(name: str, into: str, yes: bool, as_json: bool) -> None:
    """Move all of one project into another. It cannot be undone."""
    if sys.stdin.isatty() and not yes:
        click.confirm(f"Move all of {name!r} into {into!r}, for good?", abort=True, err=True)
    if not printed_as_json(reply := ask_daemon("POST /projects/merge", project=name, into=into), as_json):
        say(f"{reply['name']} now has {reply['memories']} memories and {reply['states']} tasks.")


@command("project off", group=project)
@click.argument("name", required=False)
def off(name: str | None) -> None:
    """Stop the hooks in this repository: they add nothing and save nothing."""
    _switch(name, hooks=False)


@command("project on", group=project)
@click.argument("name", required=False)
def on(name: str | None) -> None:
    """Start the hooks in this repository again."""
    _switch(name, hooks=True)


def _switch(name: str | None, *, hooks: bool) -> None:
    here = project_here()  # It also makes the repository known.
    if not (name or here):
        raise click.UsageError("Run this in a git repository, or name the project.")
    reply = ask_daemon("POST /projects/hooks", project=name or here, hooks=hooks)
    say(f"The hooks are {'on' if hooks else 'off'} in {reply['name']}.")
