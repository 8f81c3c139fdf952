"""What `hmr export` writes. Only the daemon knows what its lines mean."""

from collections.abc import Iterator

from hmr.importers.items import Fields, Item, Options, Problem, Record
from hmr.importers.json_values import read_objects
from hmr.importers.sources import Source


def recognises(record: Fields) -> bool:
    return record.get("record") == "header" and record.get("format") == "hmr-export"


def read(source: Source, options: Options) -> Iterator[Item]:
    place, ended = "", False
    for item in read_objects(source, lambda place, record: [Record(place, record)]):
        place = item.place
        if isinstance(item, Record):
            ended = item.fields.get("record") == "end"
        yield item
    if not ended:
        yield Problem(place, "the export is cut short: it has no end line. What came before was read.")
