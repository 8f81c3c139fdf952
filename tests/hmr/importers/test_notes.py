import pytest

from hmr.text.context import context_of, in_context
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
        "mood: calm",
        "Built in *oak*,\nby hand.",
        "Oil the hinge\n- the top one",
        "Sweep",
        "nails",
        "glue",
        "1. Measure\n2. Cut",
        "Then run\n\n```sh\n# not a heading\nmake shed\n```",
        "Painted it.",
        "Painted it again.",
    ]
    assert found.records[3] == {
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
    monkeypatch.setattr("hmr.importers.markdown.PART", 450)
    assert imported(NOTE + "\n" + "".join(f"- item {at}\n  goes on\n" for at in range(100))) == whole


def lines(found):
    return [in_context(context_of(each["source"], each["title"]), each["content"]) for each in found.records]


def test_a_piece_takes_its_headings_its_lead_in_and_its_columns(imported):
    note = """# Deploying
## Never
- Run migrations against production

## Hosts
We have three. Do not restart these:
- wren

**Safe to restart**
- finch

| Host | Port | Owner |
|---|---|---|
| wren | 8080 | Ada |
| finch | 9090 | |
"""
    found = imported(note, "CLAUDE.md")
    assert lines(found) == [
        "Deploying / Never: Run migrations against production",
        "Deploying / Hosts: We have three. Do not restart these:",
        "Deploying / Hosts / Do not restart these: wren",
        "Deploying / Hosts / Safe to restart: finch",
        "Deploying / Hosts / Safe to restart: Host: wren; Port: 8080; Owner: Ada",
        "Deploying / Hosts / Safe to restart: Host: finch; Port: 9090",
    ]
    assert all(content in note for content in found.contents)


def test_a_lead_in_ends_with_its_list_and_a_files_name_is_said_once(imported):
    found = imported(
        "# Our Servers\n## Old\nRetired:\n- wren\n\n| Host | Port |\n|---|---|\n| finch | 80 |\n", "servers.md"
    )
    assert lines(found) == ["Our Servers / Old / Retired: wren", "Our Servers / Old: Host: finch; Port: 80"]
    assert lines(imported("# CLAUDE.md\n## Never\n- Force-push", "CLAUDE.md")) == ["Never: Force-push"]


def test_a_long_item_leads_into_its_sub_items(imported):
    rules = [f"do thing number {at}, whatever the reason may be" for at in range(9)]
    found = imported("- Never:\n" + "".join(f"\t- {rule}\n" for rule in rules) + "- Be kind")
    assert lines(found) == [*(f"Never: {rule}" for rule in rules), "Be kind"]


def test_obsidian_reads_as_it_looks(imported):
    note = """---
aliases: [Pri]
employer: "[[Acme Ltd]]"
cssclasses: wide
---
Met at [[Events/PyCon 2026|the conference]], with [[Tom#Work]]. ==Vegan==. #people/work ^a1b2
![[Gift ideas]] %%don't tell%%

%%
secret plans
%%

> [!warning]- Calls
> Never before ten.

- [ ] Send the slides
- [x] Book a room

Run `[[ -f x ]]` or `#this`, if [[ $a == b ]], in #fff.
"""
    found = imported(note, "Priya Nair.md")
    assert [line.removeprefix("Priya Nair") for line in lines(found)] == [
        ": aliases: Pri\nemployer: Acme Ltd",
        ": Met at the conference (PyCon 2026), with Tom, Work. Vegan. #people/work\n(see Gift ideas)",
        " / Warning, Calls: Never before ten.",
        " / To do: Send the slides",
        " / Done: Book a room",
        ": Run `[[ -f x ]]` or `#this`, if [[ $a == b ]], in #fff.",
    ]
    assert [found.records[at]["tags"] for at in (1, 5)] == [["Pri", "people/work"], ["Pri"]]


def test_a_daily_note_may_be_filed_by_year_and_month(tmp_path):
    write(tmp_path / "vault/2026/03/05.md", "It rained.")
    assert read(tmp_path / "vault").records[0]["occurred_at"] == "2026-03-04T22:00:00+00:00"


def test_a_vaults_templates_and_queries_are_left_out_and_counted(tmp_path):
    write(tmp_path / "vault/.obsidian/templates.json", '{"folder": "Meta/Forms/"}')
    write(tmp_path / "vault/Meta/Forms/Person.md", "Works at {{employer}}")
    write(tmp_path / "vault/Porto.md", '---\ntype: "[[Cities]]"\n---\n## Trips\n```dataview\nlist from #trips\n```\n')
    found = read(tmp_path / "vault")
    assert lines(found) == ["Porto: type: Cities"]
    assert found.reasons == {"templates": 1, "queries for Obsidian's plugins": 1}


def test_a_no_break_space_after_a_mark_is_a_space(tmp_path):
    found = read(write(tmp_path / "a.md", "##\xa0Never\n\n-\xa0Oil\xa0it\n- Paint it\n"))
    assert [(each["title"], each["content"]) for each in found.records] == [
        ("Never", "Oil\xa0it"),
        ("Never", "Paint it"),
    ]
