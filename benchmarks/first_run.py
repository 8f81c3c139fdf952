"""How long a first `python server.py` takes to reach `ok`, in a fresh clone with an empty home folder and caches."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.daemon import Daemon, table

ROOT = Path(__file__).parent.parent
CACHES = ("HMR_CACHE_PATH", "HF_HOME", "HF_HUB_CACHE", "PIP_CACHE_DIR", "XDG_CACHE_HOME")


def measure(commit):
    with tempfile.TemporaryDirectory() as folder:
        clone = Path(folder, "clone")
        subprocess.run(["git", "clone", "-q", ROOT, clone], check=True)
        subprocess.run(["git", "-C", clone, "checkout", "-q", commit], check=True)
        daemon = Daemon(folder, HOME=folder, PYTHONPATH="", **{name: f"{folder}/{name}" for name in CACHES})
        command = [Path(sys.base_prefix, "bin/python3"), clone / "server.py"]
        try:
            first = daemon.start(command)
            print((daemon.folder / "log").read_text(), file=sys.stderr)
            daemon.wait_for(lambda health: daemon.get("/status").get("judge", {}).get("state") != "loading")
        finally:
            daemon.stop()
        later = []
        for _ in range(3):
            later.append(daemon.start(command))
            daemon.stop()
        size = sum(file.lstat().st_size for file in (clone / ".venv").rglob("*"))
        return commit, f"{first:.0f}", f"{sorted(later)[1]:.1f}", f"{size / 1e9:.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commits", nargs="+")
    table(["commit", "first, s", "later, s", ".venv, GB"], [*map(measure, parser.parse_args().commits)])


if __name__ == "__main__":
    main()
