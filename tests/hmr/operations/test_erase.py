import json
import random
import shutil
import string
from contextlib import closing
from datetime import UTC, datetime

import pytest

from hmr import Settings
from hmr.store import connections, keys
from tests.support.cli import hmr
from tests.support.released import PASSPHRASE, STORES
from tests.support.traces import decrypted, replies, traces

SENTENCES = [
    "We deploy with {}.",
    "We now deploy with {}.",
    "I live in {}.",
    "I moved to {}.",
    "My manager is {}.",
    "{} is my manager now.",
    "The {} server runs on port 8080.",
    "The server now runs on port 9090, says {}.",
]


def test_the_middle_of_a_chain_leaves_no_word_behind(api, folder):
    first, second, third = map(
        api.save, ["We deploy with Kestrel.", "We now deploy with Marten.", "We now deploy with Vole."]
    )
    assert "Marten" in api.fresh(first)["superseded_reason"]
    api.delete(second)
    assert (traces(api, folder, ["Marten"]), api.fresh(first)["superseded_by"]) == ([], third["id"])


def test_what_it_replaced_stays_replaced_by_a_later_value_of_its_fact(api):
    first = api.save("Standup notes: ship from the old warehouse")
    second = api.save(
        "Shipping is from Leipzig",
        supersedes=first["id"],
        facts=[{"namespace": "ops", "key": "site", "value": "Leipzig"}],
    )
    third = api.fact("ops/site", "Halle")["citation"]["memory_id"]
    api.delete(second)
    assert api.fresh(first)["superseded_by"] == third


def test_an_earlier_value_of_its_fact_stays_replaced_by_what_replaced_it(api):
    first, second = map(api.save, ["We deploy with Kestrel.", "We now deploy with Marten."])
    third = api.save("Scrap all that", supersedes=second["id"])
    api.delete(second)
    assert (api.fresh(first)["superseded_by"], api.holding()) == (third["id"], [])


def test_an_earlier_value_stays_replaced_though_its_note_holds_on(api):
    first = api.save("Set-up notes", facts=[{"key": "site", "value": "Leipzig"}, {"key": "van", "value": "blue"}])
    second = api.save("Moved", facts=[{"key": "site", "value": "Halle"}])
    api.save("Scrap all that", supersedes=second["id"])
    api.delete(second)
    assert (api.fresh(first)["status"], api.holding()) == ("current", ["blue"])


def test_a_slot_gives_back_the_names_that_it_borrowed(api, folder):
    named = api.save("I use Vim", facts=[{"namespace": "hideout", "key": "scribbler", "value": "Vim"}])
    assert api.save("I switched from Vim to Helix.")["facts"][0]["namespace"] == "hideout"
    api.delete(named)
    assert (traces(api, folder, ["hideout", "scribbler"]), api.holding()) == ([], ["Helix"])


def test_no_page_of_the_keyword_index_is_still_found_by_an_erased_word(api, folder):
    words = [f"parcel{number:04}x" for number in range(3000)]
    saved = api.save_all(" ".join(words[at : at + 30]) for at in range(0, len(words), 30))
    api.wait_until_synced()
    with closing(connections.connect(folder / "memory.db", keys.read_key(Settings().key_file))) as db:
        head = max(db.column("SELECT CAST(substr(term, 2) AS TEXT) FROM keywords_idx WHERE term > x''"), key=len)
    api.delete(next(memory for memory in saved if head in memory["content"]))
    assert (len(head), traces(api, folder, [head])) == (len("parcel0000"), [])


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_whatever_happened_before_an_erased_word_is_nowhere(api, folder, seed, length):
    chance, owned, moments, undoable = random.Random(seed), {}, [], []
    changes = [SENTENCES[2 * seed + 1]]  # One topic keeps changing, so that chains form.

    def marker(words):
        words.append("Q" + "".join(chance.choices(string.ascii_lowercase[1:4] + "kmpvz", k=9)))
        return words[-1]

    def said(words):
        labels = {name: marker(words) for name in ("namespace", "source", "title", "tags") if chance.random() < 0.2}
        extra = {name: value for name, value in {"tier": "core", "pinned": True}.items() if chance.random() < 0.1}
        sentence = chance.choice(chance.choice([SENTENCES, changes]))
        return {"content": sentence.format(marker(words))} | labels | extra

    def some():
        return chance.choice([id for id in owned if id.startswith("mem")])

    def save(words, **more):
        return api.post("/ingest", **said(words), **more)["id"]

    def fact(words):
        slot = f"{marker(words)}/{chance.choice(['city', 'manager'])}"
        return api.fact(slot, marker(words))["citation"]["memory_id"]

    def bring_in(words):
        api.call("POST", "/import", content=json.dumps(said(words)), params={"label": marker(words)})
        return api.get("/memories", limit=1)["memories"][0]["id"]

    def task(words):
        tasks = [id for id in owned if id.startswith("rt")]
        return api.post("/save_state", goal=marker(words), runtime_id=chance.choice([None, *tasks]))["runtime_id"]

    def settle(words):
        for question in api.get("/questions")["questions"][:1]:
            resolution = chance.choice(["replace", "keep_old", "keep_both"])
            undoable.append(api.post(f"/questions/{question['id']}", resolution=resolution)["undo_id"])
        return some()

    def restore(words):
        undoable.append(api.post(f"/memories/{some()}/restore")["undo_id"])
        return some()

    def undo(words):
        """It comes before or after an erasure, which may rightly refuse it."""
        if undo_id := undoable and undoable.pop(chance.randrange(len(undoable))):
            assert api.http.post("/undo", json={"undo_id": undo_id}).status_code in (200, 412)
        return some()

    def doomed():
        """Often the middle of a chain, which has a neighbour on each side to leave a word with."""
        successors = {each["id"]: each["superseded_by"] for each in api.get("/memories", limit=1000)["memories"]}
        middles = [id for id in successors.values() if successors.get(id)]
        return chance.choice(chance.choice([list(owned), middles or list(owned)]))

    steps = [save, save, save, fact, bring_in, task, settle, restore, undo]
    steps.append(lambda words: save(words, supersedes=some()))
    steps.append(lambda words: api.patch({"id": some()}, **said(words))["id"])
    for step in range(length(60, 200)):
        words = []
        enough = sum(id.startswith("mem") for id in owned) > 3
        owned.setdefault((chance.choice(steps) if enough else save)(words), []).extend(words)
        moments.append(datetime.now(UTC).isoformat())
        if step % 4 == 3 and step > 10:
            id = doomed()
            api.call("DELETE", f"/{'memories' if id.startswith('mem') else 'states'}/{id}")
            assert traces(api, folder, owned.pop(id), chance.sample(moments, 2)) == []
    kept = replies(api)["jsonl"]
    assert [words for words in owned.values() if not any(word in kept for word in words)] == []


def test_the_words_that_3_0_0_left_in_a_reason_go_when_it_is_upgraded(start, folder):
    shutil.copytree(STORES / "3.0.0", folder)
    with closing(connections.connect(folder / "memory.db", keys.Key(PASSPHRASE, ""))) as db:
        assert db.run("UPDATE links SET reason = 'it gives “Marten” in place of “Kestrel”'")
    api = start(key=PASSPHRASE, wait=False)
    assert "Marten" not in api.http.get("/export").text


def test_one_command_leaves_only_a_fresh_backup(daemon, folder):
    api = daemon()
    memory = api.save("The safe is behind the Vermeer")
    api.post("/backup")
    assert "--replace-all" in api.delete(memory)["warnings"][0]
    hmr("backup", "--replace-all", typed="n\n", expect=1)
    assert [b"Vermeer" in decrypted(path) for path in folder.glob("backups/*")] == [True]
    hmr("backup", "--replace-all", "--yes")
    assert [b"Vermeer" in decrypted(path) for path in folder.glob("backups/*")] == [False]
