"""Streams the whole store: as JSON Lines, from which an import restores everything, or as Markdown or CSV."""

import csv
import io
import json
import re
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress

from hmr.errors import DiskFull, Unavailable
from hmr.facts.timeline import Timeline
from hmr.importers.cells import guarded
from hmr.records import Fact
from hmr.store import export_lines, memories, states
from hmr.times import local_day, to_moment
from hmr.transaction import Reader, Writer

CHUNK_BYTES = 32_000
COLUMNS = (
    *("id", "occurred_at", "content", "status", "type", "tier", "pinned", "namespace", "project"),
    *("speaker", "session", "source", "tags", "valid_from", "valid_to", "trusted", "immutable"),
)
_MARKUP = re.compile(r"[\\`*\[\]<>&#|~]|(?<!\w)_|_(?!\w)")


def export(reader: Reader, writer: Writer, give_way: Callable[[], None], form: str) -> Generator[bytes, None, None]:
    """The store as it stood when the first chunk was asked for."""
    write = {"jsonl": _as_json_lines, "markdown": _as_markdown, "csv": _as_csv}[form]
    chunk = bytearray()
    try:
        with reader.snapshot() as timeline:
            for text in write(timeline):
                chunk += text.encode()
                if len(chunk) >= CHUNK_BYTES:
                    yield bytes(chunk)
                    chunk.clear()
                    give_way()
        yield bytes(chunk)
    finally:
        with suppress(Unavailable, DiskFull):  # The job tries again.
            writer.tend_log()


def _as_json_lines(timeline: Timeline) -> Iterator[str]:
    for line in export_lines.every_line(timeline.db, timeline.as_of):
        yield line.model_dump_json() + "\n"


def _as_csv(timeline: Timeline) -> Iterator[str]:
    yield "\ufeff" + _row(list(COLUMNS))  # Without the mark, Excel misreads UTF-8.
    for memory in map(timeline.memory, memories.every(timeline.db)):
        flags = {name: json.dumps(getattr(memory, name)) for name in ("pinned", "trusted", "immutable")}
        fields = memory.model_dump(mode="json") | {"tags": ", ".join(memory.tags)} | flags
        yield _row([fields[name] or "" for name in COLUMNS])


def _as_markdown(timeline: Timeline) -> Iterator[str]:
    yield f"# Memories on {local_day(timeline.as_of)}\n"
    for memory in map(timeline.memory, memories.every(timeline.db)):
        notes = {name: getattr(memory, name) for name in ("speaker", "project", "namespace", "source")}
        flags = {"pinned": memory.pinned, "untrusted": not memory.trusted}
        marks = [memory.status, memory.tier, *filter(flags.get, flags)]
        marks += [f"{name}: {value}" for name, value in (notes | {"tags": ", ".join(memory.tags)}).items() if value]
        yield f"\n## {local_day(to_moment(memory.occurred_at))} {_inline(memory.title)}\n\n{_fenced(memory.content)}\n"
        yield f"`{memory.id}` · {_inline(' · '.join(marks))}\n"
        if memory.facts:
            yield "\n" + "".join(map(_fact, memory.facts))
    for number, key in enumerate(states.keys(timeline.db)):
        state = states.get(timeline.db, key)
        if number == 0:
            yield "\n# Saved tasks\n"
        yield f"\n## {local_day(to_moment(state.saved_at))} {_inline(state.goal or 'No goal')}\n\n"
        yield f"Finished on {local_day(to_moment(state.finished_at))}.\n\n" if state.finished_at else ""
        yield "".join(f"{at}. {_inline(step)}\n" for at, step in enumerate(state.plan, 1))
        if state.context:
            yield "\n" + _fenced(json.dumps(state.context, indent=2, ensure_ascii=False))


def _row(cells: list[str]) -> str:
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(map(guarded, cells))
    return line.getvalue()


def _fact(fact: Fact) -> str:
    ends = (local_day(to_moment(end)) if end else "now" for end in (fact.valid_from, fact.valid_to))
    return f"- {_inline(f'{fact.subject}, {fact.key}: {fact.value}')} ({' to '.join(map(str, ends))}, {fact.status})\n"


def _inline(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def _fenced(text: str) -> str:
    """In a fence, a memory cannot become markup, or make a viewer fetch an image."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}\n"
