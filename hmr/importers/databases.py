"""Reads another program's SQLite database, and never writes to it or beside it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlcipher3 import dbapi2 as sqlite

from hmr.importers.items import BadFile, Fields
from hmr.importers.sources import Source

_MAGIC = b"SQLite format 3\0"


class Database:
    def __init__(self, connection: sqlite.Connection) -> None:
        self._connection = connection
        self.tables = {row["name"] for row in self.rows("SELECT name FROM sqlite_master WHERE type = 'table'")}

    def rows(self, query: str, *values: object) -> Iterator[Fields]:
        cursor = self._connection.execute(query, values)
        names = [column[0] for column in cursor.description]
        return (dict(zip(names, row, strict=True)) for row in cursor)

    def count(self, table: str) -> int:
        """0 for a table that this version of the program doesn't have."""
        return int(next(self.rows(f"SELECT count(*) AS n FROM {table}"))["n"]) if table in self.tables else 0


def is_database(source: Source) -> bool:
    return source.starts_with(_MAGIC)


@contextmanager
def opened(source: Source) -> Iterator[Database]:
    if not source.file:
        raise BadFile("is a database inside a zip. Unpack the zip and import the folder.")
    file = source.file.resolve()
    # With no log beside it, nobody has it open, and a plain read-only connection would leave an empty log behind.
    in_use = any(Path(f"{file}{ending}").exists() for ending in ("-wal", "-journal"))
    address = f"{file.as_uri()}?mode=ro{'' if in_use else '&immutable=1'}"
    try:
        with closing(sqlite.connect(address, uri=True)) as connection:
            connection.text_factory = lambda cell: cell.decode(errors="replace")
            yield Database(connection)
    except (sqlite.Error, UnicodeDecodeError) as error:
        raise BadFile(f"is a database that cannot be read: {error}.") from None
