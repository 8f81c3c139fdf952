"""The options that an importer takes, and the items that it yields."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

Fields = dict[str, Any]


class Options(NamedTuple):
    project: str | None = None
    date_order: str | None = None
    encoding: str | None = None
    text_column: str | None = None
    everywhere: bool = False
    """Put everything in no project."""


class Record(NamedTuple):
    """A line for `/import`, and where in its file it was found."""

    place: str
    fields: Fields
    folder: str | None = None
    """Where its agent was working, which tells its project."""


class Problem(NamedTuple):
    """A record or file that could not be imported."""

    place: str
    detail: str


class Notice(NamedTuple):
    """A warning, which does not count as a failure."""

    place: str
    detail: str


class LeftOut(NamedTuple):
    """Something that is passed over on purpose. The report counts these by their reason."""

    reason: str
    times: int = 1


Item = Record | Problem | Notice | LeftOut


class BadFile(Exception):
    """The rest of a file cannot be read."""

    def __init__(self, detail: str, place: str = "") -> None:
        super().__init__(detail)
        self.problem = Problem(place, detail)


def attempt(place: str, build: Callable[..., Fields | LeftOut], *arguments: Any) -> Iterator[Item]:
    """`build` raises ValueError for a bad record."""
    try:
        fields = build(*arguments)
    except ValueError as error:
        yield Problem(place, str(error))
    else:
        yield fields if isinstance(fields, LeftOut) else Record(place, present(fields))


def present(fields: Fields) -> Fields:
    return {name: value for name, value in fields.items() if value not in (None, "", [], {})}


def as_object(value: object) -> Fields:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def as_text(value: object) -> str:
    return str(value) if type(value) in (str, int) else ""


def as_keyword(value: object) -> str:
    return as_text(value).strip().lower()


def required_text(value: object, name: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError(f"has no text in `{name}`.")
    return value
