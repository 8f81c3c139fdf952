"""Commands that run and maintain the daemon."""

import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor, wait

import click

from hmr.connection import Connection, Json
from hmr.errors import HMRError, Unavailable
from service.cli.base import ask_daemon, command, json_option, printed_as_json
from service.cli.output import progress_bar, say, table, warn

STOP_SECONDS = 60


@command("serve --port 8078")
@click.option("--port", type=int, help="Instead of HMR_PORT, or 8077.")
def serve(port: int | None) -> None:
    """Run the daemon until it is stopped."""
    from hmr.settings import read_settings
    from service import daemon

    daemon.serve(read_settings(port=port))


@command("stop")
def stop() -> None:
    """Stop the daemon, and wait until it has closed the store."""
    from filelock import FileLock, Timeout

    if not Connection().is_up():
        say("The daemon is not running.")
        return
    report = ask_daemon("GET /status")
    try:
        ask_daemon("POST /stop")
    except HMRError as error:
        if error.code != "not_found":
            raise
        os.kill(report["pid"], signal.SIGTERM)  # 3.0.0 has no such route.
    try:
        with FileLock(f"{report['storage_path']}/lock", timeout=STOP_SECONDS, mode=0o600):
            say("Stopped.")
    except Timeout:
        raise Unavailable(f"Process {report['pid']} has not stopped after {STOP_SECONDS} seconds.") from None


@command("status")
@json_option
def status(as_json: bool) -> None:
    """Show the daemon's health and what the store holds."""
    report = ask_daemon("GET /status")
    if printed_as_json(report, as_json):
        return
    rows = [
        ("status", " ".join(filter(None, [report["status"], report.get("warning")]))),
        ("version", report["version"]),
        ("embedder", report["embedding_model"]),
        *((name, "{state}: {detail}".format(**report[name])) for name in ("judge", "reader") if report.get(name)),
        ("store", f"{report['storage_path']} ({report['disk_bytes'] / 1e6:.1f} MB)"),
        ("key", report["encryption"]["key"] or "none: the store is not encrypted"),
        *((name.replace("_", " "), count) for name, count in report["counts"].items()),
        *((name.replace("_", " "), count) for name, count in report["background"].items() if count),
    ]
    table(["", ""], rows, "")


@command("reindex")
@json_option
def reindex(as_json: bool) -> None:
    """Embed every memory again, after a change of embedder."""
    with ThreadPoolExecutor() as pool, progress_bar("Reindexing") as show_progress:
        running = pool.submit(ask_daemon, "POST /reindex")
        while sys.stderr.isatty() and not wait([running], timeout=0.2).done:
            if progress := ask_daemon("GET /health").get("reindex"):
                show_progress(progress["done"], progress["total"])
        reply = running.result()
    if not printed_as_json(reply, as_json):
        say(f"{reply['message']} It holds {reply['memory_count']} memories.")


@command("consolidate --dry-run")
@click.option("--dry-run", is_flag=True, help="Only show what would be done.")
@click.option("--undo", is_flag=True, help="Take back the last run.")
@click.option("--judge", is_flag=True, help="Instead, have the judge look for outdated notes among those stored.")
@json_option
def consolidate(dry_run: bool, undo: bool, judge: bool, as_json: bool) -> None:
    """Promote, archive, and ask about near-repeats. Nothing is rewritten or deleted."""
    if dry_run and undo:
        raise click.UsageError("--undo has no dry run.")
    if undo:
        reply = ask_daemon("POST /consolidate/undo")
    else:
        reply = _judge_stored(dry_run) if judge else ask_daemon("POST /consolidate", dry_run=dry_run)
    if not printed_as_json(reply, as_json):
        rows = [(each["action"], " ".join(each["memory_ids"]), each["reason"]) for each in reply["actions"]]
        table(["action", "id", "reason"], rows, "Nothing to tidy.")
        if not (judge or undo):
            warn("Notes saved without the judge may be outdated. To see: hmr consolidate --judge --dry-run")


def _judge_stored(dry_run: bool) -> Json:
    total, actions, cursor = ask_daemon("GET /health")["total_memories"], [], None
    with progress_bar("Judging") as show_progress:
        while True:
            reply = ask_daemon("POST /consolidate", judge=True, dry_run=dry_run, cursor=cursor)
            actions += reply["actions"]
            if not (cursor := reply.get("next_cursor")):
                return reply | {"actions": actions}
            show_progress(min(int(cursor.rpartition("-")[2]), total), total)


@command("mcp")
def mcp() -> None:
    """Serve the MCP tools over stdio, starting the daemon if it is down."""
    from service.agents import stdio

    stdio.serve()


@command("hook < event.json")
def hook() -> None:
    """Read a host's hook event from standard input, and print what to tell the agent."""
    from service.agents import hook

    hook.main([])
