"""JSON Lines, or a JSON array, with a memory in each object."""

from collections.abc import Iterator

from hmr.importers import columns
from hmr.importers.dates import order_of, when
from hmr.importers.items import Fields, Item, Options, attempt
from hmr.importers.json_values import read_objects, sound_objects
from hmr.importers.sources import Source


def recognises(record: Fields, options: Options) -> bool:
    return record.get("record") == "state" or "content" in columns.match(tuple(record), options.text_column)


def read(source: Source, options: Options) -> Iterator[Item]:
    order = options.date_order or order_of(columns.times_in(sound_objects(source)))
    settled = options._replace(date_order=order)
    yield from read_objects(source, lambda place, record: attempt(place, _fields, record, source, settled))


def _fields(record: Fields, source: Source, options: Options) -> Fields | None:
    if record.get("record") == "state":
        return record | {"saved_at": when(record.get("saved_at"), options.date_order)}
    fields = columns.memory_of(record, options.date_order, options.text_column)
    return fields and {"source": str(source.path)} | fields
