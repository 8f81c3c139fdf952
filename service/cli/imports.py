"""`hmr import`. Files are read here and sent in batches, because the daemon never reads a path."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hmr.connection import Connection, Json
from hmr.errors import HMRError, NotFound
from hmr.importers.items import Notice, Options, Problem
from hmr.text.names import opening
from service.cli.base import ask_daemon, command, json_option, printed_as_json
from service.cli.output import counted, progress_bar, safe, say, table, warn

if TYPE_CHECKING:
    from hmr.importers.reader import Line

LOT_RECORDS = 100
LOT_BYTES = 1_000_000
SAMPLES = 5
SAMPLE_LENGTH = 200
# A file can hold a million bad records. Only the first are listed; the rest are counted.
MOST_LISTED = 100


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
@click.option("--date-order", type=click.Choice(["dmy", "mdy", "ymd"], False), help="How to read 03/04/2026.")
@click.option("--encoding", metavar="NAME", callback=_known_encoding, help="Instead of the one detected.")
@click.option("--text-column", metavar="NAME", help="The CSV column or JSON field that holds the text.")
@click.option("--list", "listing", is_flag=True, help="List the imports so far.")
@click.option("--undo", is_flag=True, help="Erase what an import brought in: the last one, or ID.")
@click.option("--yes", "-y", is_flag=True, help="Don't ask before --undo.")
@json_option
def import_(
    target: str | None, dry_run: bool, listing: bool, undo: bool, yes: bool, as_json: bool, **options: Any
) -> None:
    """Bring in memories from a file, a folder or a zip.

    Reads ChatGPT and Claude exports, Claude Code transcripts, mem0 dumps, the MCP memory graph, Markdown and text,
    CSV, JSON Lines, the original HMR's store and `hmr export`. Importing twice adds nothing.
    """
    if (listing or undo) and (dry_run or any(options.values()) or (listing and (undo or target))):
        raise click.UsageError("--list goes alone, and --undo takes only an ID and --yes.")
    if listing:
        _list(as_json)
    elif undo:
        _undo(target, yes, as_json)
    elif not target:
        raise click.UsageError("Give the PATH to import, or --list or --undo.")
    else:
        click.Path(exists=True).convert(target, None, click.get_current_context())
        report = _import(Path(target), dry_run, options)
        if not printed_as_json(report, as_json):
            _show(report)
        if report["failed"] or not report["formats"]:
            sys.exit(1)


class _Upload:
    """Sends lines in batches, and sums the replies into one report."""

    def __init__(self, label: str, dry_run: bool) -> None:
        self._label, self._dry_run = label, dry_run
        self._lot: list[Line] = []
        self._bytes = 0
        self.report: Json = {"import_id": None, "dry_run": dry_run, "skipped": 0, "failed": 0}
        self.report |= {"imported": {"memories": 0, "states": 0, "history": 0}, "errors": [], "warnings": []}
        self.report |= {"samples": []} if dry_run else {}

    def add(self, line: "Line") -> None:
        self._lot.append(line)
        self._bytes += len(line.encoded)

    @property
    def is_full(self) -> bool:
        return len(self._lot) >= LOT_RECORDS or self._bytes >= LOT_BYTES

    def send(self, *, more: bool) -> None:
        fields = {"label": self._label, "more": more, "dry_run": self._dry_run}
        reply = Connection().send("/import", fields, b"".join(line.encoded for line in self._lot))
        self.report["import_id"] = reply["import_id"] or self.report["import_id"]
        self.report["skipped"] += reply["skipped"]
        for kind, count in reply["imported"].items():
            self.report["imported"][kind] = self.report["imported"].get(kind, 0) + count
        for error in reply["errors"]:
            self.fail(self._lot[error["line"] - 1].place, error["detail"])
        self.report["failed"] += reply["failed"] - len(reply["errors"])
        for warning in reply["warnings"]:
            self.warn(warning)
        if self._dry_run:
            refused = {error["line"] for error in reply["errors"]}
            self._sample([line for number, line in enumerate(self._lot, 1) if number not in refused])
        self._lot, self._bytes = [], 0

    def fail(self, place: str, detail: str) -> None:
        self.report["failed"] += 1
        if len(self.report["errors"]) < MOST_LISTED:
            self.report["errors"].append(_masked({"place": place, "detail": detail}))

    def warn(self, text: str) -> None:
        warnings = self.report["warnings"]
        if len(warnings) < MOST_LISTED and (masked := _masked(text)) not in warnings:
            warnings.append(masked)

    def _sample(self, lines: list["Line"]) -> None:
        samples = self.report["samples"]
        spoken = [line for line in lines if line.fields.get("content") or line.fields.get("goal")]
        for line in spoken[: SAMPLES - len(samples)]:
            # Masked whole and cut afterwards, so that half a secret never shows.
            fields = _masked(line.fields)
            text = str(fields.get("content") or fields.get("goal"))
            sample = {"place": _masked(line.place), "content": opening(text, SAMPLE_LENGTH)}
            samples.append(sample | {name: fields.get(name) for name in ("occurred_at", "speaker", "source")})


def _import(path: Path, dry_run: bool, options: Json) -> Json:
    from hmr.importers.reader import Reader

    upload, started = _Upload(str(path.resolve()), dry_run), False
    try:
        with Reader(path, Options(**options)) as reader, progress_bar("Importing") as show_progress:
            for item in reader:
                if isinstance(item, Problem):
                    upload.fail(*item)
                elif isinstance(item, Notice):
                    upload.warn(": ".join(item))
                else:
                    upload.add(item)
                if upload.is_full:
                    upload.send(more=True)
                    started = True
                    show_progress(reader.done, reader.size)
            upload.send(more=False)
    except (KeyboardInterrupt, HMRError):
        if started:
            warn("Stopped part of the way. Run the same command again to go on: nothing comes in twice.")
        raise
    return {"formats": dict(reader.formats), "files_left_out": reader.files_left_out, **upload.report}


def _masked(value: Any) -> Any:
    from hmr.text.masking import Masker

    return Masker().mask(value)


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
    if samples := report.get("samples"):
        rows = [(str(each["occurred_at"] or "")[:10], each["speaker"], each["content"]) for each in samples]
        table(["said (UTC)", "speaker", "content"], rows, "")
    others = [
        (report["imported"]["history"], "lines of history"),
        (report["skipped"], "already there"),
        (report["failed"], "failed"),
    ]
    rest = "".join(f", {count:,} {outcome}" for count, outcome in others if count)
    say(f"{'Would import' if report['dry_run'] else 'Imported'} {counted(report['imported'])}{rest}.")
    if report["import_id"]:
        say(f"To take it back: hmr import --undo {report['import_id']}")


def _list(as_json: bool) -> None:
    reply = ask_daemon("GET /imports")
    if not printed_as_json(reply, as_json):
        rows = []
        for each in reply["imports"]:
            brought_in = counted(each) + ("" if each["finished"] else ", unfinished")
            rows.append((each["id"], each["started_at"][:19], brought_in, each["label"]))
        table(["id", "started (UTC)", "brought in", "from"], rows, "Nothing has been imported.")


def _undo(import_id: str | None, yes: bool, as_json: bool) -> None:
    if not yes:
        imports = [each for each in ask_daemon("GET /imports")["imports"] if import_id in (None, each["id"])]
        if not imports:
            raise NotFound(f"There is no import {import_id or 'to undo'}. `hmr import --list` shows them.")
        import_id = imports[0]["id"]
        warn("What you have since saved, pinned or edited stays.")
        click.confirm(
            safe(f"Erase {counted(imports[0])} from {imports[0]['label'] or import_id} for good?"), abort=True, err=True
        )
    reply = ask_daemon("POST /import/undo", import_id=import_id)
    if not printed_as_json(reply, as_json):
        say(f"Erased {counted(reply)}.")
