import json
import tracemalloc
import zipfile

import pytest

from hmr.errors import BadInput, TooLarge
from hmr.importers.reader import Reader
from tests.hmr.importers.samples import FILES, as_lines, chatgpt, event, pack, read, said, write


@pytest.mark.parametrize("format", FILES)
def test_a_format_is_known_by_its_content(tmp_path, format):
    plain = read(write(tmp_path / "one/download", FILES[format]))
    assert (plain.formats, plain.problems) == ([format], [])
    assert plain.records
    assert read(write(tmp_path / "two/download", FILES[format].replace("\n", "\r\n").encode("utf-16"))) == plain


def test_an_export_reads_the_same_zipped_and_unpacked_and_its_uploads_stay_out(tmp_path):
    members = {
        "export/conversations-000.json": json.dumps([chatgpt(said("user", "One"))]),
        "export/conversations-001.json": json.dumps([chatgpt(said("user", "Two"), id="c2")]),
        "export/user.json": '{"text": "ines@example.org"}',
        "export/file-1/upload.md": "Somebody else's words",
        "export/photo.png": bytes(5_000_000),
        "__MACOSX/export/._conversations-000.json": b"\0\5",
    }
    for name, content in members.items():
        write(tmp_path / "unpacked" / name, content)
    found = read(pack(tmp_path / "download", members))
    assert (found.contents, found.problems, found.left_out) == (["One", "Two"], [], 3)
    assert read(tmp_path / "unpacked") == found


def test_a_folder_passes_over_what_is_not_memories(tmp_path):
    write(tmp_path / "in/s1.jsonl", as_lines([event("a", None, "user", "Hello")]))
    write(tmp_path / "in/s1/tool-results/out.txt", "Tool output")
    write(tmp_path / "in/package.json", {"private": True})
    write(tmp_path / "in/broken.json", '[{"text": oops}]')
    (tmp_path / "in/link.md").symlink_to(write(tmp_path / "private.md", "Not in the folder"))
    found = read(tmp_path / "in", project="shop")
    assert [(each["content"], each["project"]) for each in found.records] == [("Hello", "shop")]
    assert found.problems[0].startswith("broken.json, line 1: is not JSON")
    assert found.notices[0].startswith("package.json: was left out")


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.json", "", "is empty"),
        ("a.json", "[]", "holds no records"),
        ("a.md", b"\x89PNG" + bytes(range(256)), "is not text"),
        ("chat.html", "<html>Hello</html>", "no format that HMR knows"),
        ("a.zip", b"PK\x03\x04 and no more", "damaged or cut short"),
        ("a.json", "[" * 100_000, "deeper than the limit of 64"),
        ("a.jsonl", '{"a":' * 100_000, "deeper than the limit of 64"),
    ],
    ids=range(7),
)
def test_a_file_that_cannot_be_imported_is_refused_with_the_reason(tmp_path, name, content, reason):
    with pytest.raises(BadInput, match=reason):
        read(write(tmp_path / name, content))


def test_depth_is_limited_to_64(tmp_path):
    lines = [f'{{"text": "{depth}", "a": {"[" * (depth - 1)}{"]" * (depth - 1)}}}\n' for depth in (65, 64)]
    found = read(write(tmp_path / "a.jsonl", "".join(lines)))
    assert found.contents == ["64"]
    assert found.problems == ["a.jsonl, line 1: is nested deeper than the limit of 64."]


def test_oversized_records_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("hmr.importers.json_values.MAX_LINE", 1_000)
    monkeypatch.setattr("hmr.importers.json_values.MAX_VALUE", 200_000)
    records = [{"text": "First"}, {"text": "x" * 500_000}, {"text": "Last"}]
    lines, array = read(write(tmp_path / "a.jsonl", as_lines(records))), read(write(tmp_path / "a.json", records))
    assert (lines.contents, array.contents) == (["First", "Last"], ["First"])
    assert "line 2: is longer than the limit" in lines.problems[0]
    assert "over the limit" in array.problems[0]


@pytest.mark.parametrize(("limit", "value"), [("MAX_RATIO", 250), ("MAX_UNPACKED", 1_000), ("MAX_MEMBERS", 1)])
def test_a_zip_past_a_limit_is_refused(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(f"hmr.importers.sources.{limit}", value)
    members = {"a.md": "a" * (5_000_000 if limit == "MAX_RATIO" else 2_000), "b.md": "b"}
    with pytest.raises(TooLarge, match="more than the limit"):
        read(pack(tmp_path / "a.zip", members))


def test_a_damaged_member_is_reported_and_the_others_come_in(tmp_path):
    path = pack(tmp_path / "a.zip", {"a.md": "Spoiled", "b.md": "Sound"}, zipfile.ZIP_STORED)
    found = read(write(path, path.read_bytes().replace(b"Spoiled", b"Spoilt!")))
    assert found.contents == ["Sound"]
    assert found.problems[0].startswith("a.md: is damaged inside the zip")


@pytest.mark.parametrize("spell", [as_lines, lambda records: json.dumps({"results": records}, indent=1)])
def test_a_file_cut_anywhere_brings_in_what_came_before(tmp_path, spell):
    text = spell([{"text": "One"}, {"text": "Two é", "pinned": True, "confidence": 0.25}])
    for cut in range(text.index("Two"), text.rindex("0.25") + 4):
        found = read(write(tmp_path / "a.json", text[:cut]))
        assert found.contents == ["One"]
        [problem] = found.problems
        assert f"line {text[:cut].count(chr(10)) + 1}: the file is cut short" in problem


def test_values_are_whole_wherever_the_window_ends(tmp_path, monkeypatch):
    records = [{"text": f"Né {at} 🐝", "confidence": at / 64, "pinned": False} for at in range(1, 30)]
    path = write(tmp_path / "a.json", {"total": 1234567890.125, "items": records})
    whole = read(path)
    for size in range(1, 30):
        monkeypatch.setattr("hmr.importers.json_values.CHUNK", size)
        assert read(path) == whole
    assert whole.contents == [record["text"] for record in records]


def test_json_that_other_programs_get_slightly_wrong(tmp_path):
    text = '```json\n// saved\n[{"text": "Half \\ud83d", "confidence": NaN},\n{"text": "Big", "n": 1e999},]\n```\n'
    found = read(write(tmp_path / "a.json", text))
    assert found.records == [{"content": "Half \ufffd", "source": "a.json"}]
    assert found.problems == ["a.json, line 4, record 2: holds a number that is not finite."]


def _chats(turns):
    return json.dumps([chatgpt(*[said("user", "word " * 60)] * 10, id=f"c{at}") for at in range(turns // 10)])


def _transcript(turns):
    return as_lines(event(f"{at:036}", f"{at - 1:036}", "user", "word " * 60) for at in range(turns))


@pytest.mark.parametrize("make", [_chats, _transcript])
@pytest.mark.slow
def test_memory_does_not_grow_with_the_file(tmp_path, make):
    def peak(turns):
        path = write(tmp_path / "big", make(turns))
        tracemalloc.start()
        with Reader(path) as reader:
            progress = [reader.done for number, _ in enumerate(reader) if number == turns // 2]
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert 0 < progress[0] < reader.done == path.stat().st_size
        return used

    assert peak(2_000) < peak(400) + 200_000
