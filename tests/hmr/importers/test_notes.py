import pytest

from tests.hmr.importers.samples import read, write

NOTE = """\
---
title: Shed
tags: [diy, home]
created: 2026-03-05T12:00:00Z
mood: calm
---
Built in *oak*,
by hand.

<!-- a reminder to myself -->

## Jobs

- Oil the hinge
  - the top one
* Sweep

Bring:

- nails
- glue

1. Measure
2. Cut

Then run

```sh
# not a heading
make shed
```

## 2026-04-01

Painted it.
---
Painted it again.
"""


@pytest.fixture
def imported(tmp_path):
    return lambda content, name="note.md", **options: read(write(tmp_path / name, content), **options)


def test_a_note_is_cut_into_pieces_that_make_sense_alone(imported):
    found = imported(NOTE)
    assert found.contents == [
        "Built in *oak*,\nby hand.",
        "Oil the hinge\n- the top one",
        "Sweep",
        "Bring:\n\n- nails\n- glue",
        "1. Measure\n2. Cut",
        "Then run\n\n```sh\n# not a heading\nmake shed\n```",
        "Painted it.",
        "Painted it again.",
    ]
    assert found.records[2] == {
        "content": "Sweep",
        "title": "Shed / Jobs",
        "session": "note / Shed / Jobs",
        "source": "note.md",
        "tags": ["diy", "home"],
        "metadata": {"mood": "calm"},
        "occurred_at": "2026-03-05T12:00:00+00:00",
    }
    assert found.records[-1]["occurred_at"] == "2026-03-31T22:00:00+00:00"
    assert imported(NOTE.replace("\n", " \r\n").encode("utf-16")) == found


def test_a_note_is_dated_by_its_name_and_never_by_the_file_system(tmp_path):
    write(tmp_path / "vault/journal/2026-03-05 rain.md", "It rained.")
    write(tmp_path / "vault/ideas.txt", "# Due 2026-09-01\n\nA pond.")
    write(tmp_path / "vault/.trash/old.md", "Thrown away.")
    found = read(tmp_path / "vault")
    assert [(each["source"], each.get("occurred_at")) for each in found.records] == [
        ("ideas.txt", None),
        ("journal/2026-03-05 rain.md", "2026-03-04T22:00:00+00:00"),
    ]


def test_front_matter_that_is_not_yaml_or_has_no_real_date_loses_no_text(imported):
    assert imported("---\nJust: a: thought\n---\nMore").contents == ["Just: a: thought", "More"]
    found = imported("---\ndate: someday\n---\nMore")
    assert found.contents == ["More"]
    assert "date was not used" in found.notices[0]


def test_yaml_aliases_are_not_expanded(imported):
    levels = "".join(f"k{at}: &k{at} [{', '.join([f'*k{at - 1}'] * 9)}]\n" for at in range(1, 12))
    assert imported(f"---\nk0: &k0 [x]\n{levels}---\nText").records[0]["metadata"] == {"k0": ["x"]}


def test_a_long_note_reads_the_same_in_parts(imported, monkeypatch):
    whole = imported(NOTE + "\n" + "".join(f"- item {at}\n  goes on\n" for at in range(100)))
    monkeypatch.setattr("hmr.importers.notes.PART", 450)
    assert imported(NOTE + "\n" + "".join(f"- item {at}\n  goes on\n" for at in range(100))) == whole
