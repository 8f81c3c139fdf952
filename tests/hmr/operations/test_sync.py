import random
import shutil
import subprocess
import time

import pytest

from hmr import inputs
from hmr.errors import BadInput
from hmr.importers.items import Options
from hmr.importers.transfer import Transfer
from tests.hmr.importers.samples import as_lines, write
from tests.support.api import contents

NOTE = "## Ops\n- Staging runs on port 8443\n- Backups are kept for a month\n- Ask Tomas before a release\n"


@pytest.fixture
def vault(tmp_path):
    return tmp_path / "vault"


@pytest.fixture
def sync(api, vault):
    def sync(path=vault, dry_run=False, **options):
        report = Transfer(api.store, path, Options(**options), dry_run=dry_run).run()
        assert report.errors == []
        return report

    return sync


def held(api, **filters):
    return {each["content"]: each for each in api.get("/memories", limit=1000, status="current", **filters)["memories"]}


def counts(report):
    return tuple(report.changes[name] for name in ("added", "changed", "ended"))


def test_an_edit_replaces_a_deleted_line_ends_and_undo_takes_it_back(api, vault, sync):
    write(vault / "ops.md", NOTE)
    sync()
    before = held(api)
    write(vault / "ops.md", NOTE.replace("8443", "9443").replace("- Ask Tomas before a release", "- Logs go to Loki"))
    assert counts(sync(dry_run=True)) == (1, 1, 1)
    assert held(api) == before
    assert counts(sync()) == (1, 1, 1)
    now = held(api)
    assert set(now) == {"Staging runs on port 9443", "Backups are kept for a month", "Logs go to Loki"}
    assert api.fresh(before["Staging runs on port 8443"])["superseded_by"] == now["Staging runs on port 9443"]["id"]
    assert api.fresh(before["Ask Tomas before a release"])["status"] == "ended"
    assert [api.get("/imports")["imports"][0][name] for name in ("memories", "changed", "ended")] == [2, 1, 1]

    assert api.post("/import/undo")["restored"] == 1
    assert {each["id"] for each in held(api).values()} == {each["id"] for each in before.values()}
    assert counts(sync()) == (1, 1, 1)


def test_an_unchanged_folder_is_not_read_and_writes_nothing(api, vault, sync, folder, monkeypatch):
    write(vault / "ops.md", NOTE)
    time.sleep(0.05)
    sync()
    api.wait_until_synced()
    monkeypatch.setattr("hmr.importers.reader.detect", None)
    monkeypatch.setattr(api.store._writer, "transaction", None)
    assert (counts(report := sync()), report.skipped, report.import_id) == ((0, 0, 0), 3, None)


@pytest.mark.parametrize("new_name", ["vault/work/operations.md", "moved/ops.md"])
def test_a_renamed_file_or_heading_keeps_its_memories(api, vault, sync, tmp_path, new_name):
    write(vault / "ops.md", NOTE)
    sync()
    before = held(api)
    api.patch(before["Backups are kept for a month"], pinned=True, tags=["mine"])
    (vault / "ops.md").unlink()
    write(tmp_path / new_name, NOTE.replace("## Ops", "## Running it").replace("8443", "9443"))
    report = sync(tmp_path / new_name.partition("/")[0])
    assert (counts(report), report.renamed) == ((0, 3, 0), {str(tmp_path / new_name): str(vault / "ops.md")})
    kept = held(api)["Backups are kept for a month"]
    assert (kept["id"], kept["pinned"], kept["tags"]) == (before[kept["content"]]["id"], True, ["mine"])
    assert (kept["source"], kept["title"], len(held(api))) == (new_name.partition("/")[2], "Running it", 3)


def test_what_the_user_pinned_or_reworded_is_kept(api, vault, sync):
    write(vault / "ops.md", NOTE)
    sync()
    port, backups, ask = (held(api)[line[2:]] for line in NOTE.splitlines()[1:])
    api.patch(port, pinned=True)
    api.patch(ask, pinned=True)
    api.patch(backups, content="Backups are kept for 31 days")
    write(vault / "ops.md", "## Ops\n- Staging runs on port 9443\n- Backups are kept for a month\n")
    assert sync().changes == {"added": 0, "changed": 1, "ended": 0, "kept": 1}
    assert {text: each["pinned"] for text, each in held(api).items()} == {
        "Staging runs on port 9443": True,
        "Backups are kept for 31 days": False,
        "Ask Tomas before a release": True,
    }


def test_a_folder_that_is_missing_or_suddenly_empty_ends_nothing(api, vault, sync):
    write(vault / "ops.md", NOTE)
    sync()
    (vault / "ops.md").unlink()
    with pytest.raises(BadInput, match="Nothing that came from it was ended"):
        sync()
    write(vault / "rows.csv", "text\nFigs\n")
    assert "Nothing that came from it was ended" in sync().warnings[0]
    shutil.rmtree(vault)
    with pytest.raises(BadInput, match="Nothing that came from it was ended"):
        sync()
    assert len(held(api)) == 4


def test_files_of_one_name_are_different_files_and_copies_share_their_memories(api, vault, sync, tmp_path):
    for name in "ab":
        write(vault / name / "notes.md", f"Uses tabs\n\nOnly in {name}")
    assert counts(sync()) == (4, 0, 0)
    shutil.copytree(vault, tmp_path / "copy")
    assert counts(sync(tmp_path / "copy")) == (0, 0, 0)
    (vault / "a/notes.md").unlink()
    assert counts(sync()) == (0, 0, 0)
    (tmp_path / "copy/a/notes.md").unlink()
    assert counts(sync(tmp_path / "copy")) == (0, 0, 2)
    assert {each["source"] for each in held(api).values()} == {"b/notes.md"}
    assert counts(sync(vault / "b/notes.md")) == (0, 0, 0)


def test_what_holds_is_always_what_the_files_say(api, vault, sync):
    chance, files = random.Random(7), {"keep.md": [("Here", "always")]}
    words = ["amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heron"]

    def said():
        return sorted((each["source"], each["title"], each["content"]) for each in memories())

    def memories():
        return api.get("/memories", limit=1000, status="current")["memories"]

    for step in range(40):
        for _ in range(3):
            name = f"{chance.choice('abc')}/{chance.choice('xy')}.md"
            lines, move = files.pop(name, []), chance.random()
            if move < 0.6:
                lines.insert(0, (chance.choice("PQ"), " ".join(chance.sample(words, 2))))
            if move > 0.4 and lines:
                lines.pop(chance.randrange(len(lines)))
            files[name if chance.random() < 0.8 else f"r/{step}.md"] = lines
        shutil.rmtree(vault, ignore_errors=True)
        for name, lines in files.items():
            write(vault / name, "".join(f"# {heading}\n{text}\n" for heading, text in lines))
        before = said()
        if (report := sync()).import_id and step % 4 == 3:
            api.post("/import/undo", import_id=report.import_id)
            assert said() == before
            sync()
        assert said() == sorted({(name, *line) for name, lines in files.items() for line in lines})


def test_a_line_never_loses_its_heading(api, vault, sync):
    write(vault / "CLAUDE.md", "## Never\n- Run migrations against production\n")
    sync(project="shop")
    whole, asked = "Never: Run migrations against production", "Should I run migrations against production?"
    assert whole in api.get("/context", project="shop")["text"]
    assert whole in api.post("/hook", event="prompt", text=asked, project="shop")["text"]
    reply = api.post("/query", query=asked)
    assert (reply["answer"], reply["citations"][0]["quote"]) == (f"{whole}.", "Run migrations against production")
    [hit] = api.post("/recall", query="never", explain=True)["memories"]
    assert (hit["context"], "alone" in hit["explain"], "opens_session" in hit["explain"]) == ("Never", True, False)


@pytest.mark.parametrize(
    ("name", "text", "facts"),
    [
        ("team.md", "### Ada Voss\n- Works at Acme\n### Bill\n- Works at Dray", {"Ada Voss": "Acme", "Bill": "Dray"}),
        ("Priya.md", "## Work history\n- Works at Acme", {"Priya": "Acme"}),
        ("Priya.md", "She works at Acme.", {}),
        ("notes.md", "## Ideas\n- Work at Acme\n## Never\n- Work at Dray", {}),
        ("notes.md", "## About me\n- Works at Acme", {"user": "Acme"}),
        ("Priya.md", "I work at Acme.", {"user": "Acme"}),
    ],
)
def test_a_line_is_about_whom_its_heading_or_file_names(api, vault, sync, name, text, facts):
    api.save("I work at Fernway.")
    write(vault / name, text)
    sync()
    api.wait_until_synced()
    assert {each["subject"]: each["value"] for each in api.get("/facts")["facts"]} == {"user": "Fernway"} | facts


def test_one_setting_under_two_headings_is_two_facts(api, vault, sync):
    write(vault / "hosts.md", "## Staging\nThe port is 8443.\n## Production\nThe port is 443.")
    sync()
    api.wait_until_synced()
    assert len(held(api)) == 2


def test_instructions_and_transcripts_go_to_their_repository(api, tmp_path, home, sync):
    for place in (tmp_path / "shop", home):
        subprocess.run(["git", "init", "-q", str(place)], check=True)
    for name in ("shop/api/AGENTS.md", "shop/.cursor/rules/style.mdc", "shop/ideas.md", "home/.claude/CLAUDE.md"):
        sync(write(tmp_path / name, name))
    assert {text: each["project"] for text, each in held(api).items()} == {
        "shop/api/AGENTS.md": "shop",
        "shop/.cursor/rules/style.mdc": "shop",
        "shop/ideas.md": None,
        "home/.claude/CLAUDE.md": None,
    }
    assert sync(tmp_path / "shop/api/AGENTS.md", everywhere=True).projects == {"": "as asked"}
    assert held(api)["shop/api/AGENTS.md"]["project"] is None

    turn = {"type": "user", "uuid": "u", "sessionId": "s", "timestamp": "2026-03-05T12:00:00Z", "parentUuid": None}
    for name, cwd in (("here", tmp_path / "shop/api"), ("gone", "/no/such/garden"), ("plain", tmp_path)):
        line = turn | {"cwd": str(cwd), "message": {"role": "user", "content": name}}
        sync(write(tmp_path / f"{name}.jsonl", as_lines([line])))
    assert [held(api)[name]["project"] for name in ("here", "gone", "plain")] == ["shop", "garden", None]


def test_a_project_that_was_given_once_stays(api, vault, sync):
    write(vault / "ops.md", NOTE)
    sync(project="shop")
    write(vault / "ops.md", f"{NOTE}- Logs go to Loki")
    assert counts(sync()) == (1, 0, 0)
    assert {each["project"] for each in held(api).values()} == {"shop"}


def test_erasing_a_files_memories_erases_its_path(api, vault, sync):
    write(vault / "quokka.md", NOTE)
    sync()
    api.post("/forget", source="quokka.md", confirm=True)
    assert "quokka" not in str(api.get("/import/files"))
    assert counts(sync()) == (3, 0, 0)


def test_a_path_in_a_request_is_only_a_name(api, vault):
    path = write(vault / "ops.md", NOTE)
    api.store.sync_files(inputs.Sync(files=[{"path": str(path)}], missing=[str(path)], label=str(path)))
    assert contents(api.get("/memories")["memories"]) == []
