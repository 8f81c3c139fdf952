"""Terminal output. Control characters are escaped, so that a memory's text cannot drive the terminal."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import click

# Control characters, and those that reorder the text around them.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
LONGEST_CELL = 400


def safe(text: object) -> str:
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], str(text).replace("\r\n", "\n"))


def say(text: object) -> None:
    click.echo(safe(text))


def warn(text: str) -> None:
    click.echo(safe(text), err=True)


def table(header: Sequence[str], rows: Iterable[Sequence[object]], when_empty: str) -> None:
    """Columns on a terminal; in a pipe, one tab-separated line a row. The last column is the one that wraps."""
    cells = [[_cell(value) for value in row] for row in rows]
    if not cells:
        warn(when_empty)
    elif not sys.stdout.isatty():
        click.echo("\n".join("\t".join(row) for row in cells))
    else:
        # rich takes a while to import, and a pipe doesn't need it.
        from rich.console import Console
        from rich.table import Table
        from rich.text import Text

        drawn = Table(box=None, header_style="bold", pad_edge=False, show_header=any(header))
        for at, name in enumerate(header):
            short = at < len(header) - 1 and max(len(row[at]) for row in cells) <= 24
            drawn.add_column(name, no_wrap=short, overflow="fold", style="dim" if name == "id" else None)
        for row in cells:
            drawn.add_row(*map(Text, row))
        Console().print(drawn)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function to call with the amount done and the total. Only a terminal shows the bar."""
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total or None)


def _cell(value: object) -> str:
    text = " ".join(safe("" if value is None else str(value)[: LONGEST_CELL + 1]).split())
    return text if len(text) <= LONGEST_CELL else text[:LONGEST_CELL] + "…"


def counted(counts: dict[str, int]) -> str:
    memories, states = counts["memories"], counts["states"]
    text = f"{memories:,} {'memory' if memories == 1 else 'memories'}"
    return f"{text} and {states:,} saved {'state' if states == 1 else 'states'}" if states else text
