"""Writes this release's store for later ones to open: `python -m tests.support.released`."""

import json
import random
import shutil
import tempfile
from pathlib import Path

from hmr import MemoryStore, Settings, __version__
from tests.support.api import Api
from tests.support.lives import live

STORES = Path(__file__).parent.parent / "stores"
# It guards invented text, so it is no secret.
PASSPHRASE = "marmalade lighthouse"


def main():
    with tempfile.TemporaryDirectory() as scratch:
        api = Api(MemoryStore(Settings(storage_path=scratch, key=PASSPHRASE)))
        api.store.wait_for_embedder()
        moments = live(api, random.Random(2), 50)
        for value in ("tea", "coffee", "cocoa"):
            asked = api.fact("taste/drink", value, tier="core")["questions_to_consider"]
        api.post(f"/questions/{asked[0]['id']}", resolution="keep_old")
        api.save("Parked on level two", tier="short_term", occurred_at="2020")
        api.post("/consolidate")
        api.call("POST", "/import", content='{"content": "The boiler is serviced each autumn."}')
        api.wait_until_synced()
        paths = ["/memories?include_untrusted=true&limit=1000", "/facts", "/questions", "/states", "/imports"]
        paths += [f"/facts?known_at={moment.replace('+00:00', 'Z')}" for moment in moments[2::2]]
        edited = [memory["id"] for memory in api.get(paths[0])["memories"] if memory["edited_at"]]
        paths += [f"/memories/{memory_id}/history" for memory_id in edited]
        (folder := STORES / __version__).mkdir(parents=True)
        replies = (f"{json.dumps([path, api.get(path)])}\n" for path in paths)
        (folder / "replies.jsonl").write_text("".join(replies))
        (folder / "export.jsonl").write_bytes(api.http.get("/export").content)
        api.close()
        for name in ("memory.db", "memory.hnsw"):
            shutil.copyfile(Path(scratch, name), folder / name)


if __name__ == "__main__":
    main()
