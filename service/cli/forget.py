"""`hmr forget`: erases one memory, or all that match."""

from datetime import UTC, datetime, timedelta

import click

from hmr.connection import Json
from service.cli.base import ask_daemon, command, json_option, printed_as_json
from service.cli.output import counted, say, warn


@command("forget --status superseded --older-than 365")
@click.argument("id", required=False)
@click.option("--project", help="Its memories and tasks, and not the general ones.")
@click.option("--source")
@click.option("--import", "import_id", metavar="ID", help="All that it brought in, even what you have edited since.")
@click.option("--session", "--conversation", help="The turns of one conversation.")
@click.option("--status", help="Such as superseded, ended or archived.")
@click.option("--before", metavar="DATE", help="Said before this.")
@click.option("--older-than", metavar="DAYS", type=click.IntRange(0, 36_500))
@click.option("--dry-run", is_flag=True, help="Only show what would go.")
@click.option("--yes", "-y", is_flag=True, help="Don't ask first.")
@json_option
def forget(
    id: str | None, older_than: int | None, dry_run: bool, yes: bool, as_json: bool, **given: str | None
) -> None:
    """Erase for good one memory, with its versions and facts, or all that match every filter."""
    if older_than is not None:
        if given["before"]:
            raise click.UsageError("Give --before or --older-than, and not both.")
        given["before"] = (datetime.now(UTC) - timedelta(older_than)).isoformat()
    filters = {name: value for name, value in given.items() if value is not None}
    if bool(id) == bool(filters):
        raise click.UsageError("Give either a memory's id or some filters.")
    if id:
        _forget_one(id, dry_run, yes, as_json)
        return
    reply = ask_daemon("POST /forget", **filters)
    if not as_json or not (yes or dry_run):
        _preview(reply)
    if ((count := reply["memories"] + reply["states"]) or reply["checkouts"]) and not dry_run:
        if not yes:
            click.confirm("Erase them for good?", abort=True, err=True)
        reply = ask_daemon("POST /forget", **filters, confirm=True, at_most=count)
    if not printed_as_json(reply, as_json) and reply["erased"]:
        say(f"Erased {counted(reply)}.")


def _forget_one(id: str, dry_run: bool, yes: bool, as_json: bool) -> None:
    if dry_run or not yes:
        warn(ask_daemon("GET /memories/{id}", id)["content"][:500])
        if dry_run:
            return
        click.confirm("Erase this for good?", abort=True, err=True)
    if not printed_as_json(ask_daemon("DELETE /memories/{id}", id), as_json):
        say(f"Erased {id}.")


def _preview(reply: Json) -> None:
    for each in reply["samples"]:
        warn(f"{each['occurred_at'][:10]}  {each['content']}")
    spared = f" Another {reply['spared']:,} are immutable, and stay." if reply["spared"] else ""
    checkouts = " The project's name and where it is checked out are forgotten too." if reply["checkouts"] else ""
    warn(f"It matches {counted(reply)}.{spared}{checkouts}")
