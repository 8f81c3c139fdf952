"""`hmr import` on a ChatGPT export: the time until it is searchable, and the memory needed to read it."""

import json
import subprocess
import sys
import time
from itertools import cycle, islice

from benchmarks import corpus, suites
from benchmarks.daemon import fresh_daemon, table

TURNS_A_CHAT = 20


def write_export(path, texts, turns):
    with path.open("w") as file:
        for chat in range(turns // TURNS_A_CHAT):
            nodes = {}
            for turn, text in enumerate(islice(texts, TURNS_A_CHAT)):
                message = {
                    "author": {"role": ("user", "assistant")[turn % 2]},
                    "content": {"content_type": "text", "parts": [text]},
                    "create_time": 1_650_000_000 + chat * 20_000 + turn * 60,
                }
                nodes[str(turn)] = {"message": message, "parent": str(turn - 1) if turn else None}
            file.write(("," if chat else "[") + json.dumps({"id": f"chat-{chat}", "mapping": nodes}))
        file.write("]")


def run_import(daemon, *arguments):
    """Returns the command's peak resident memory, in MB. Linux counts it from before the exec, so this stays small."""
    measure = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)"
    measure += "; print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1000)"
    command = [sys.executable, "-c", measure, sys.executable, "-P", "-m", "service", "import", *arguments]
    return int(subprocess.check_output(command, env=daemon.environment))


def main():
    parser = suites.parser(__doc__)
    parser.add_argument("--long", action="store_true", help="whole LongMemEval turns, not the corpus's short ones")
    options = parser.parse_args()
    if options.long:
        texts = cycle(item["content"] for item in next(suites.assistant_chats(options.data)).items)
    else:
        texts = (item["content"] for item in corpus.memories(options.data) if item.get("session"))
    with fresh_daemon() as daemon:
        write_export(path := daemon.folder / "conversations.json", texts, 10_000)
        began = time.perf_counter()
        peak = run_import(daemon, path)
        imported = time.perf_counter() - began
        while daemon.get("/status")["background"]["to_embed"]:
            time.sleep(1)
        embedded = time.perf_counter() - began
        daemon.settle()
        rows = [
            ("file, MB", round(path.stat().st_size / 1e6)),
            ("passages", daemon.get("/status")["counts"]["passages"]),
            ("until found by keywords, s", round(imported)),
            ("until found by meaning, s", round(embedded)),
            ("until every fact is drawn, s", round(time.perf_counter() - began)),
            ("the command's memory, MB", peak),
        ]
        if not options.long:
            write_export(path, cycle(islice(texts, 10_000)), 100_000)
            rows.append(("the same for a dry run of 100,000 turns", run_import(daemon, path, "--dry-run")))
    table(["10,000 turns", ""], rows)


if __name__ == "__main__":
    main()
