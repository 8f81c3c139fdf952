"""`hmr import` on a vault of notes: the first time, unchanged, and watched."""

import time
from itertools import islice

import psutil

from benchmarks import corpus, suites
from benchmarks.daemon import fresh_daemon, seconds, table
from benchmarks.importing import run_import

IDLE_SECONDS = 20


def write_vault(folder, texts, notes):
    for number in range(notes):
        (path := folder / f"area {number % 20}" / f"Note {number}.md").parent.mkdir(parents=True, exist_ok=True)
        first, *items = islice(texts, 3)
        path.write_text(f"# Note {number}\n\n{first}\n\n## Details\n\n" + "".join(f"- {item}\n" for item in items))


def written(daemon):
    return [
        path.stat().st_mtime_ns for path in sorted(daemon.folder.glob("store/memory.db*")) if "shm" not in path.name
    ]


def measure(data, notes):
    with fresh_daemon(HMR_JUDGE="off", HMR_READER="off") as daemon:
        write_vault(vault := daemon.folder / "vault", (item["content"] for item in corpus.memories(data)), notes)
        first = seconds(run_import, daemon, vault)
        daemon.settle()
        time.sleep(3)
        before, again = written(daemon), seconds(run_import, daemon, vault)
        wrote = written(daemon) != before
        run_import(daemon, "--watch", vault)
        daemon.settle()
        process = psutil.Process(daemon.process.pid)
        process.cpu_percent()
        time.sleep(IDLE_SECONDS)
        idle, began = process.cpu_percent(), time.perf_counter()
        (vault / "area 0/Note 0.md").write_text("The quokka enclosure opens at nine.")
        while "quokka" not in daemon.post("/recall", query="quokka enclosure")["memories"][0]["content"]:
            time.sleep(0.05)
        return (
            f"{first:.1f}",
            f"{again:.2f}",
            "yes" if wrote else "no",
            f"{time.perf_counter() - began:.1f}",
            f"{idle}%",
        )


def main():
    data = suites.parser(__doc__).parse_args().data
    header = ["Notes", "First import, s", "Unchanged, s", "It wrote", "Watched edit to recall, s", "Idle, of a core"]
    table(header, [(f"{notes:,}", *measure(data, notes)) for notes in (500, 5000)])


if __name__ == "__main__":
    main()
