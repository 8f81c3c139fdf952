"""`hmr import`. Files are read here and sent in batches, because no request can make the daemon read a path."""

import sys
from pathlib import Path
from typing import Any

import click

from hmr.connection import Json
from hmr.errors import BadInput, HMRError, NotFound
from hmr.importers import watch_list
from hmr.importers.items import Options
from service.cli.base import ask_daemon, command, json_option, printed_as_json
from service.cli.output import counted, progress_bar, safe, say, table, warn

SHOWN_CHANGES = 15


def _known_encoding(_: click.Context, __: click.Parameter, name: str | None) -> str | None:
    try:
        b"text".decode(name or "ascii", "replace")
    except (LookupError, ValueError):
        raise click.BadParameter("not an encoding. Try utf-8, utf-16, cp1252 or gb18030.") from None
    return name


@command("import ~/Downloads/chatgpt-export.zip --dry-run", "import")
@click.argument("target", metavar="[PATH | ID]", required=False)
@click.option("--dry-run", is_flag=True, help="Only show what would come in.")
@click.option("--project", metavar="NAME", help="Put everything in this project.")
@click.option("--global", "everywhere", is_flag=True, help="Put everything in no project, so that all see it.")
@click.option("--date-order", type=click.Choice(["dmy", "mdy", "ymd"], False), help="How to read 03/04/2026.")
@click.option("--encoding", metavar="NAME", callback=_known_encoding, help="Instead of the one detected.")
@click.option("--text-column", metavar="NAME", help="The CSV column or JSON field that holds the text.")
@click.option("--watch", is_flag=True, help="Import PATH, and have the daemon keep it in sync.")
@click.option("--unwatch", is_flag=True, help="Stop watching PATH. Its memories stay.")
@click.option("--find", is_flag=True, help="List what this machine has to import, and import nothing.")
@click.option("--list", "listing", is_flag=True, help="List the imports so far, and the watched paths.")
@click.option("--undo", is_flag=True, help="Take back what an import did: the last one, or ID.")
@click.option("--yes", "-y", is_flag=True, help="Don't ask before --undo.")
@json_option
def import_(target: str | None, yes: bool, as_json: bool, **options: Any) -> None:
    """Bring in memories from a file, a folder or a zip.

    Reads Markdown and text, the histories of Claude Code, Codex, Gemini CLI, OpenCode and OpenClaw, ChatGPT and Claude
    exports, mem0, engram, the MCP memory graph, CSV, JSON Lines, the original HMR's store and `hmr export`.
    Importing notes again follows their edits, and importing anything else again adds only what is new.
    """
    mode, *others = [
        name for name in ("find", "listing", "undo", "unwatch", "watch", "dry_run") if options.pop(name)
    ] or [""]
    if others or (mode in ("find", "listing", "undo", "unwatch") and any(options.values())):
        raise click.UsageError(
            "--list goes alone, and so does --find. --undo, --watch and --unwatch take no --dry-run."
        )
    if options["project"] and options["everywhere"]:
        raise click.UsageError("Give --project or --global, not both.")
    if mode in ("find", "listing"):
        if target:
            raise click.UsageError("--list goes alone, and so does --find.")
        (_find if mode == "find" else _list)(as_json)
    elif mode == "undo":
        _undo(target, yes, as_json)
    elif not target:
        raise click.UsageError("Give the PATH to import, or --list or --undo.")
    elif mode == "unwatch":
        _set_watch(Path(target), None, as_json)
    else:
        report = _import(_existing(target), mode == "dry_run", Options(**options))
        if not printed_as_json(report, as_json):
            _show(report)
        if mode == "watch":
            _set_watch(Path(target), Options(**options), as_json)
        if report["failed"] or not report["formats"]:
            sys.exit(1)


def _existing(target: str) -> Path:
    try:
        return Path(str(click.Path(exists=True).convert(target, None, click.get_current_context())))
    except click.BadParameter as error:
        raise click.BadParameter(f"{error.message} Nothing was imported or ended.") from None


def _import(path: Path, dry_run: bool, options: Options) -> Json:
    from hmr.client import Client
    from hmr.importers.transfer import Transfer

    transfer = Transfer(Client(), path, options, dry_run=dry_run)
    try:
        with progress_bar("Importing") as show_progress:
            return transfer.run(show_progress).as_json()
    except (KeyboardInterrupt, HMRError):
        if transfer.started:
            warn("Stopped part of the way. Run the same command again to go on: nothing comes in twice.")
        raise


def _set_watch(path: Path, options: Options | None, quiet: bool) -> None:
    from hmr.store.files import replacing

    folder, name = Path(ask_daemon("GET /status")["storage_path"]), str(path.resolve())
    if not folder.is_dir():
        raise BadInput("The daemon's store is not on this machine, so it cannot watch a path here.")
    watched = watch_list.read(folder)
    if options is None and watched.pop(name, None) is None:
        raise NotFound(f"{name} is not watched. `hmr import --list` shows what is.")
    with replacing(folder / watch_list.NAME) as draft:
        draft.write_text(watch_list.encoded(watched if options is None else watched | {name: options}), "utf-8")
    ask_daemon("GET /imports")  # It makes the daemon read the list.
    if not quiet:
        say(f"No longer watching {name}." if options is None else f"Watching {name}. --unwatch stops that.")


def _find(as_json: bool) -> None:
    from hmr.importers.found import find

    found = [each._asdict() | {"path": str(each.path)} for each in find()]
    if not printed_as_json({"found": found}, as_json):
        rows = [(each["agent"], each["kind"], f"{each['files']:,}", each["path"]) for each in found]
        table(["from", "what", "files", "path"], rows, "Nothing to import was found.")
        if found:
            say("Nothing was imported. To look closer: hmr import PATH --dry-run")


def _show(report: Json) -> None:
    for warning in report["warnings"]:
        warn(warning)
    for error in report["errors"]:
        warn(f"{error['place']}: {error['detail']}")
    if (unlisted := report["failed"] - len(report["errors"])) > 0:
        warn(f"And {unlisted:,} more that failed.")
    formats = [f"{name} ({files:,} files)" if files > 1 else name for name, files in report["formats"].items()]
    left_out = f" Other files left out: {report['files_left_out']:,}." if report["files_left_out"] else ""
    say(f"Format: {', '.join(formats) or 'none recognised'}.{left_out}")
    changes, dry_run = report["changes"], report["dry_run"]
    if changes["changed"] or changes["ended"] or changes["kept"] or (report["skipped"] and report["changed_pieces"]):
        rows = [tuple(each.values()) for each in report["changed_pieces"][:SHOWN_CHANGES]]
        table(["change", "file", "content"], rows, "")
    elif samples := report.get("samples") if changes["added"] or report["imported"]["states"] else None:
        rows = [(str(each["occurred_at"] or "")[:10], each["speaker"], each["content"]) for each in samples]
        table(["said (UTC)", "speaker", "content"], rows, "")
    for new, old in list(report["renamed"].items())[:SHOWN_CHANGES]:
        say(f"Renamed: {old} is now {new}.")
    if report["left_out"]:
        say(f"Left out: {'; '.join(f'{reason} ({count:,})' for reason, count in report['left_out'].items())}.")
    if projects := report["projects"]:
        named = (f"{name} ({why})" if name else f"none, so all see it ({why})" for name, why in projects.items())
        say(f"Project: {', '.join(named)}.")
    others = [
        (report["imported"]["history"], "lines of history"),
        (report["skipped"], "already there"),
        (report["failed"], "failed"),
    ]
    rest = "".join(f", {count:,} {outcome}" for count, outcome in others if count)
    say(f"{'Would import' if dry_run else 'Imported'} {counted(report['imported'])}{rest}.")
    if changes["changed"] or changes["ended"]:
        say("{added:,} added, {changed:,} changed, {ended:,} ended.".format(**changes))
    if changes["kept"]:
        say(f"{changes['kept']:,} gone from the files, but kept, because you pinned or edited them.")
    if report["import_id"]:
        say(f"To take it back: hmr import --undo {report['import_id']}")


def _list(as_json: bool) -> None:
    reply = ask_daemon("GET /imports")
    if not printed_as_json(reply, as_json):
        rows = []
        for each in reply["imports"]:
            brought_in = _did(each) + ("" if each["finished"] else ", unfinished")
            rows.append((each["id"], each["started_at"][:19], brought_in, each["label"]))
        table(["id", "started (UTC)", "brought in", "from"], rows, "Nothing has been imported.")
        if watched := reply.get("watched"):
            rows = [
                (each["path"], each["project"], (each["synced_at"] or "")[:19], each["problem"]) for each in watched
            ]
            table(["watched", "project", "synced (UTC)", "problem"], rows, "")


def _did(run: Json) -> str:
    return counted(run) + "".join(f", {run[name]:,} {name}" for name in ("changed", "ended") if run.get(name))


def _undo(import_id: str | None, yes: bool, as_json: bool) -> None:
    if not yes:
        imports = [each for each in ask_daemon("GET /imports")["imports"] if import_id in (None, each["id"])]
        if not imports:
            raise NotFound(f"There is no import {import_id or 'to undo'}. `hmr import --list` shows them.")
        import_id = imports[0]["id"]
        warn("What you have since saved, pinned or edited stays. What the import changed or ended is put back.")
        click.confirm(
            safe(f"Erase {counted(imports[0])} from {imports[0]['label'] or import_id} for good?"), abort=True, err=True
        )
    reply = ask_daemon("POST /import/undo", import_id=import_id)
    if not printed_as_json(reply, as_json):
        say(f"Erased {counted(reply)}." + (f" Put back {reply['restored']:,}." if reply.get("restored") else ""))
