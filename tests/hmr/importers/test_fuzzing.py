"""Whatever is done to a file, reading it ends in records, reported problems or a refusal."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hmr.errors import HMRError
from tests.hmr.importers.samples import FILES, as_lines, pack, read, write

NAMES = dict.fromkeys(FILES, "a.json") | {"CSV": "a.csv", "notes": "a.md"}
SPLINTERS = [b'"', b",", b"\n", b"\r", b"{", b"]", b"\\ud800", b"\xff\xfe", b"\0", b"---\n", b"9" * 20, b"- ", b"#"]
ODD_VALUES = [None, True, -1, 1e300, 10**30, "", " ", "\ud800", "9999-12-31", "0001-01-01", "n1", [], [[]], [{}], {}]

# `scripts/faults` raises the default.
EXAMPLES = settings().max_examples * 2 // 5

edits = st.lists(
    st.tuples(st.integers(0, 2_000), st.integers(0, 12), st.sampled_from(SPLINTERS) | st.binary(max_size=4)),
    min_size=1,
    max_size=4,
)


def spliced(content, edits):
    for at, length, inserted in edits:
        at %= len(content) + 1
        content = content[:at] + inserted + content[at + length :]
    return content


def slots(value):
    members = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, member in members:
        yield value, key
        yield from slots(member)


def check(path):
    try:
        found = read(path)
    except HMRError as refusal:
        assert path.name in str(refusal)
    else:
        assert all(isinstance(record, dict) for record in found.records)


@pytest.mark.parametrize("format", FILES)
@settings(max_examples=EXAMPLES)
@given(edits=edits)
def test_damaged_bytes(tmp_path, format, edits):
    check(write(tmp_path / NAMES[format], spliced(FILES[format].encode(), edits)))


@pytest.mark.parametrize("format", [format for format, name in NAMES.items() if name == "a.json"])
@settings(max_examples=EXAMPLES)
@given(changes=st.lists(st.tuples(st.integers(0, 200), st.sampled_from(ODD_VALUES)), min_size=1, max_size=3))
def test_values_of_the_wrong_kind(tmp_path, format, changes):
    text = FILES[format]
    records = [json.loads(part) for part in (text.splitlines() if text.endswith("\n") else [text])]
    places = list(slots(records))
    for at, value in changes:
        holder, key = places[at % len(places)]
        holder[key] = value
    check(write(tmp_path / "a.json", as_lines(records)))


@settings(max_examples=EXAMPLES)
@given(edits=edits)
def test_damaged_zips(tmp_path, edits):
    path = pack(tmp_path / "a.zip", {"conversations.json": FILES["ChatGPT export"], "memories.json": "[]"})
    content = path.read_bytes()
    overwritten = [(at, len(inserted), inserted) for at, _, inserted in edits]
    check(write(path, spliced(content, overwritten)))
