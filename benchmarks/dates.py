"""The date reader on Recognizers-Text's English cases, beside dateparser if that is installed."""

import importlib.util
import time
from datetime import date, datetime, timedelta

from benchmarks import suites
from benchmarks.daemon import table
from hmr.text.dates import find_dates

# Model-labelled: none of these names a date.
NOT_DATES = [
    "which app uses port 2019?",
    "may I delete the cache?",
    "upgrade to 4.12.3 or 3.10",
    "these 3 may fail",
    "we march on",
    "ticket OPS-2021 is open",
    "it ran in 2048 ms",
    "use 1/2 a cup",
    "the sun is out and I sat down",
    "Python 3.11 on 10.0.0.12",
]


def ours(text, reference):
    return [mention.days for mention in find_dates(text, reference.date())]


def dateparser(text, reference):
    from dateparser.search import search_dates

    found = search_dates(text, languages=["en"], settings={"RELATIVE_BASE": reference}) or []
    return [(when.date(), when.date() + timedelta(1)) for _, when in found]


def readings(result):
    """The days that a labelled phrase may mean. None for a time of day, a duration or an open range."""
    kind, found = result.get("TypeName", "").rpartition(".")[2], []
    for value in (result.get("Resolution") or {}).get("values", []):
        try:
            if kind == "date":
                found.append((day := date.fromisoformat(value["value"]), day + timedelta(1)))
            elif kind == "daterange":
                found.append((date.fromisoformat(value["start"]), date.fromisoformat(value["end"])))
        except (KeyError, ValueError):
            return None
    return found or None


def agrees(found, options):
    """The middle of each lies in the other, allowing for whether a range includes its last day."""

    def holds_middle(outer, inner):
        return outer[0] <= inner[0] + (inner[1] - inner[0]) / 2 <= outer[1] - timedelta((outer[1] - outer[0]).days < 2)

    return any(holds_middle(found, option) and holds_middle(option, found) for option in options)


def main():
    cases = suites.read(suites.parser(__doc__).parse_args().data / "dates/DateTimeModel.json")
    labelled = [(case, [readings(result) for result in case["Results"]]) for case in cases]
    labelled = [(case, wanted) for case, wanted in labelled if all(wanted) and "Context" in case]
    rows = []
    for read in [ours] + [dateparser] * bool(importlib.util.find_spec("dateparser")):
        right = reported = sound = 0
        began = time.perf_counter()
        for case, wanted in labelled:
            found = read(case["Input"], datetime.fromisoformat(case["Context"]["ReferenceDateTime"][:19]))
            right += sum(any(agrees(each, options) for each in found) for options in wanted)
            sound += sum(any(agrees(each, options) for options in wanted) for each in found)
            reported += len(found)
        each_ms = 1000 * (time.perf_counter() - began) / len(labelled)
        false = sum(bool(read(text, datetime.fromisoformat("2025-09-10"))) for text in NOT_DATES)
        total = sum(len(wanted) for _, wanted in labelled)
        rows.append(
            (read.__name__, f"{right} of {total}", f"{sound} of {reported}", f"{false} of 10", f"{each_ms:.2f}")
        )
    table(["reader", "dates found", "readings that are right", "false dates", "ms a sentence"], rows)


if __name__ == "__main__":
    main()
