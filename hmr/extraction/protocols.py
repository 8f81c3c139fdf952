"""What the pipeline asks of an extractor and of a judge. Both work on text, and know nothing of the store."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Literal, NamedTuple, Protocol, TypeVar

from hmr.extraction.statements import Statement


class Note(NamedTuple):
    text: str
    speaker: str | None
    day: date
    """When it was said, which "last month" counts from."""
    context: str | None = None


@dataclass
class Extraction:
    statements: list[Statement] = field(default_factory=list)
    complete: bool = True
    """The text says nothing else, so it stops being true when its statements do."""


class Extractor(Protocol):
    def extract(self, note: Note, known_keys: Sequence[str] = ()) -> Extraction:
        """`known_keys` are keys in use, to prefer to new ones. The result may be shared, so leave it as it is."""


class Verdict(NamedTuple):
    outcome: Literal["replaces", "outdates", "restates"]
    """`outdates` is for a change that is only likely, or that leaves part of the earlier one true."""
    reason: str


Judged = TypeVar("Judged", contravariant=True)


class Judge(Protocol[Judged]):
    def judge(self, pairs: Sequence[tuple[Judged, Judged]]) -> Sequence[Verdict | None]:
        """For each earlier and later one: how the later stands to it, or None if they just hold side by side."""
