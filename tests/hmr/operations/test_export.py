import csv
import io
import json
import random
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from hmr import inputs
from hmr.importers.cells import guarded, unguarded
from tests.support.lives import live, observed


def export(api, **params):
    response = api.http.get("/export", params=params)
    assert response.status_code == 200
    return response.content


def restore(api, exported):
    return api.call("POST", "/import", content=exported)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.slow
def test_an_export_restores_everything(start, tmp_path, seed):
    source, target = start(), start(storage_path=tmp_path / "other")
    moments = live(source, random.Random(seed), 45)
    exported = export(source)
    reply = restore(target, exported)
    assert (reply["errors"], reply["warnings"], reply["skipped"]) == ([], [], 0)
    assert observed(target, moments) == observed(source, moments)
    assert export(target).splitlines()[1:] == exported.splitlines()[1:]
    again = restore(target, exported)
    assert (again["import_id"], set(again["imported"].values()), again["errors"]) == (None, {0}, [])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_a_later_export_brings_an_earlier_copy_up_to_date(start, tmp_path, seed):
    source, target, chance = start(), start(storage_path=tmp_path / "other"), random.Random(seed)
    moments = live(source, chance, 25, erasing=False)
    restore(target, export(source))
    moments += live(source, chance, 25, erasing=False)
    assert restore(target, export(source))["errors"] == []
    assert observed(target, moments) == observed(source, moments)


def test_an_export_that_was_cut_short_says_so_and_the_whole_one_completes_it(start, tmp_path):
    source, target = start(), start(storage_path=tmp_path / "other")
    moments = live(source, random.Random(0), 30)
    exported = export(source)
    assert "cut short" in restore(target, exported[: len(exported) // 2])["warnings"][0]
    assert restore(target, exported)["errors"] == []
    assert observed(target, moments) == observed(source, moments)


def test_an_export_is_of_one_moment_and_holds_up_no_write(api):
    kept = api.save_all([f"Shelf {number} holds jam. " * 40 for number in range(60)])
    chunks = api.store.export(inputs.Export())
    first = next(chunks)
    api.save("Written during the export")
    assert "running export" in api.delete(kept[-1])["warnings"][0]
    lines = [json.loads(line) for line in b"".join([first, *chunks]).splitlines()]
    assert [line["id"] for line in lines if line["record"] == "memory"] == [memory["id"] for memory in kept]


def test_an_export_from_a_newer_release_is_refused_whole(api):
    body = '{"record": "header", "format": "hmr-export", "version": 2}\n{"content": "Never stored"}'
    assert "Upgrade" in api.call("POST", "/import", 422, content=body)["detail"]
    assert api.health()["total_memories"] == 0


def test_an_edited_export_cannot_break_the_store(start, tmp_path):
    source, target = start(), start(storage_path=tmp_path / "other")
    source.save("I live in Leeds.")
    _, memory, fact, _ = map(json.loads, export(source).splitlines())
    edited = [
        memory | {"content": "The wifi password is hunter22. I live in Leeds."},
        fact,
        fact | {"id": "fact_other", "memory": "mem_missing"},
        memory | {"id": "mem_later", "known_from": f"{datetime.now(UTC).year + 2}-01-01"},
        memory | {"id": "../up"},
    ]
    assert [error["line"] for error in restore(target, "\n".join(map(json.dumps, edited)))["errors"]] == [3, 4, 5]
    stored = target.fresh(memory)
    citation = stored["facts"][0]["citation"]
    assert "hunter22" not in stored["content"]
    assert stored["content"][citation["start"] : citation["end"]] == citation["quote"] == "I live in Leeds."


def test_no_cell_can_run_as_a_formula(api):
    texts = ["=1+1", "+SUM(A1)", "-2+3", "@cmd", "\t=1", " =1", "＝1", 'fine; 1\n- "so" é']
    for text in texts:
        api.save(text, tags=[text], speaker=text)
    rows = list(csv.DictReader(io.StringIO(export(api, format="csv").decode("utf-8-sig"), newline="")))
    for column in ("content", "tags", "speaker"):
        assert [row[column] for row in rows] == [*(f"'{text}" for text in texts[:-1]), texts[-1]]


def test_nor_where_the_separator_is_a_semicolon(api):
    api.save("Lunch;=1+1;done\n=2+2\n- cmd|x!y")
    cells = [cell for row in csv.reader(export(api, format="csv").decode().splitlines(), delimiter=";") for cell in row]
    assert len(cells) == 6
    assert not any(cell.startswith(("=", "-")) for cell in cells)


@given(st.text("'=+- ;\n\t(a\""))
def test_a_guard_comes_off_exactly(text):
    assert unguarded(guarded(text)) == text


def test_a_memory_edited_on_both_sides_keeps_its_own_words_and_facts(start, tmp_path):
    source, target = start(), start(storage_path=tmp_path / "other")
    memory = source.save("I work at Fernway.")
    restore(target, export(source))
    source.patch(memory, content="I work at Halcyon.")
    source.patch(memory, tags=["job"])
    before = target.patch(memory, pinned=True)
    assert "edited here as well" in restore(target, export(source))["errors"][0]["detail"]
    assert before.items() >= target.fresh(memory).items()
    assert target.holding() == ["Fernway"]


def test_what_saving_left_unmasked_is_restored_as_it_is(start, tmp_path):
    source, target = start(), start(storage_path=tmp_path / "other")
    memory = source.save("My wifi password is unguessable.")
    assert restore(target, export(source))["warnings"] == []
    assert target.fresh(memory) == source.fresh(memory)


def test_in_markdown_a_memory_stays_text(api):
    text = "```\n# Heading ![x](http://example.com/x.png) <script>alert(1)</script>"
    api.save(text, tags=["<img src=x>"], facts=[{"key": "<b>", "value": "[a](b)"}])
    api.post("/save_state", goal="<i>Ship</i>", plan=["![x](y)"], context={"a": "```"})
    parser = MarkdownIt()
    document = export(api, format="markdown").decode()
    assert next(token.content for token in parser.parse(document) if token.type == "fence") == text + "\n"
    assert not any(tag in parser.render(document) for tag in ("<script", "<img", "<a ", "<b>", "<i>"))
