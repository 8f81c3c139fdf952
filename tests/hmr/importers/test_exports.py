"""engram's export, and Claude's in parts. The samples follow published descriptions, not real files."""

import json
import zipfile

import pytest

from hmr.importers import turns
from tests.hmr.importers.samples import (
    STAMP,
    claude,
    claude_export,
    claude_message,
    engram,
    observation,
    pack,
    read,
    write,
)

IN_PARTS = ["My kiln is new.", "Good.", "Fires pots.", "- Lives in Porto"]


def test_an_engram_observation_keeps_its_title_kind_project_and_utc_time(tmp_path):
    revised = {"updated_at": "2026-03-07 12:00:00", "revision_count": 2, "pinned": True, "topic_key": "hull"}
    prompt = {"id": 1, "session_id": "s1", "content": "Why steel?", "created_at": "2026-03-05 12:00:00"}
    found = read(write(tmp_path / "a.json", engram(observation("obs-1", "Steel", **revised), prompts=[prompt])))
    shared = {"source": "engram", "occurred_at": "2026-03-05T12:00:00+00:00"}
    assert found.records == [
        {"content": "Steel", "title": "Hull", "project": "ferry", "memory_type": "decision", "pinned": True}
        | {
            "valid_from": "2026-03-07T12:00:00+00:00",
            "metadata": {"engram_id": "obs-1", "topic_key": "hull"},
            **shared,
        },
        {"content": "Why steel?", "speaker": "user", "session": "s1", **shared},
    ]
    assert found.folders == {"/srv/ferry"}


def test_what_engram_retired_is_archived_and_what_is_personal_has_no_project(tmp_path):
    verdict = {"source_id": "obs-2", "relation": "supersedes", "judgment_status": "judged"}
    export = engram(
        observation("obs-1", "Oak"),
        observation("obs-2", "Steel", type="bugfix"),
        observation("obs-3", "Tin", deleted_at="2026-03-06 08:00:00"),
        observation("obs-4", None),
        observation("obs-5", "Likes tabs", scope="personal"),
        relations=[verdict | {"target_id": "obs-1"}, verdict | {"target_id": "obs-5", "judgment_status": "pending"}],
    )
    found = read(write(tmp_path / "a.json", export))
    assert [(each["content"], each.get("archived"), each.get("project")) for each in found.records] == [
        ("Oak", True, "ferry"),
        ("Steel", None, "ferry"),
        ("Tin", True, "ferry"),
        ("Likes tabs", None, None),
    ]
    assert (found.records[1]["tags"], found.reasons) == (["bugfix"], {"records of sessions and relations": 3})
    assert [problem.split(", ")[-1] for problem in found.problems] == ["record 4: has no text in `content`."]


@pytest.mark.parametrize("given", ["manifest", "folder", "zips alone", "unpacked"])
def test_claude_s_parts_come_in_once_however_they_are_given(tmp_path, given):
    manifest = claude_export(folder := tmp_path / "export")
    if given == "zips alone":
        manifest.unlink()
    for part in list(folder.glob("*.zip")) if given == "unpacked" else ():
        with zipfile.ZipFile(part) as archive:
            archive.extractall(part.with_suffix(""))
        part.unlink()
    found = read(manifest if given == "manifest" else folder)
    assert (found.formats, found.contents, found.problems) == (["Claude export"], IN_PARTS, [])
    assert found.records[-1] == {
        "content": "- Lives in Porto",
        "title": "people/ines",
        "occurred_at": "2026-03-05T12:00:00+00:00",
        "speaker": "assistant",
        "source": "claude memory",
    }


def test_a_missing_or_damaged_part_is_named_and_the_others_come_in(tmp_path):
    manifest = claude_export(tmp_path)
    (tmp_path / "memories-000.zip").unlink()
    found = read(manifest)
    assert found.contents == IN_PARTS[:2]
    assert found.problems[0].startswith("manifest-1.json, memories-000.zip: is missing. Download it")
    write(tmp_path / "memories-000.zip", "<html>Expired</html>")
    assert "memories-000.zip is a zip that is damaged" in read(manifest).problems[0]


def test_a_manifest_reaches_nothing_outside_its_folder(tmp_path):
    claude_export(tmp_path)
    listed = {"data_files": [{"filename": "../conversations-000.zip", "export_url": "x"}]}
    found = read(write(tmp_path / "inner/manifest.json", listed))
    assert found.records == []
    assert "lists no conversations or memories" in found.problems[0]


def test_a_bad_memory_file_is_placed(tmp_path):
    files = [
        {"path": "/a.md", "content": 7},
        {"path": "/b.md", "content": " "},
        {"content": "Tea", "updated_at": STAMP},
    ]
    members = {"memories/u1.json": json.dumps({"memory_files": files})}
    found = read(pack(tmp_path / "memories-000.zip", members))
    assert (found.contents, found.reasons) == (["Tea"], {"empty files": 1})
    assert found.problems[0].endswith("memory file 1: has no text in `content`.")


def test_what_claude_adds_to_a_prompt_is_left_out_and_a_team_s_export_is_pointed_out(tmp_path):
    message = claude_message("a", "root", "human", "Hello")
    message["content"][0] = {"type": "injected_prompt_block", "prompt": "The user lives in Oslo."}
    found = read(write(tmp_path / "a.json", [claude(message) | {"account": {"uuid": id}} for id in "ab"]))
    assert (found.contents, found.reasons) == (["Hello", "Hello"], {turns.INJECTED.reason: 2})
    assert "is a team's export" in found.notices[0]
