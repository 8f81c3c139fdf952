"""Finds the git repository that a folder is in, and asks the daemon which project that is."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from hmr.connection import Json
from hmr.errors import HMRError

GIT_SECONDS = 1
_SECTION = re.compile(r'^\s*\[\s*(?:remote\s+"(.*)"|[^\]\n]*)\s*\]', re.MULTILINE | re.IGNORECASE)
_URL = re.compile(r'^\s*url\s*=\s*"?([^"\s]+)', re.MULTILINE | re.IGNORECASE)
# Both `scheme://user:password@host:port/path` and `user@host:path`. A path on this machine is neither.
_ADDRESS = re.compile(r"\w[\w+]*://(?:.*@)?([^/:@]+)(?::\d*)?/([^?#]+)|(?:[^/]*@)?([^/:@]{2,}):(?!//)/?([^?#]+)")


class Project(NamedTuple):
    name: str | None
    hooks: bool = True


def project_of(folder: Path, call: Callable[[str, str, Json], Json]) -> Project:
    """The same from every subfolder, worktree and clone. `call` reaches the daemon."""
    if not (found := _repository_of(folder)):
        return Project(None)
    git_folder, described = found
    try:
        # Without a remote that the daemon knows, it goes by the first commit, which takes longer to find.
        reply: Json = call("POST", "/projects/identify", described) if described["remote"] else {"project": None}
        if reply["project"] is None:
            reply = call("POST", "/projects/identify", described | {"first_commit": _first_commit(git_folder)})
    except HMRError as error:
        if error.code != "not_found":
            raise
        return Project(described["name"])  # A daemon from before an upgrade.
    return Project(reply["project"], reply["hooks"])


def _repository_of(folder: Path) -> tuple[Path, Json] | None:
    try:
        folder = folder.resolve()
        place = next((place for place in (folder, *folder.parents) if (place / ".git").exists()), None)
        if not place:
            return None
        checkout, git_folder = (place, place / ".git") if (place / ".git").is_dir() else _main_checkout(place)
        config = git_folder / "config"
        remote = _remote_in(config.read_text("utf-8", "replace")) if config.is_file() else ""
        inode = str(git_folder.stat().st_ino) if git_folder.exists() else ""
    except (OSError, ValueError):
        return None
    # A name that isn't UTF-8 cannot go in JSON as it is.
    path = os.fsencode(checkout).decode(errors="replace")
    name = Path(path).name if checkout == place else Path(path).name.removesuffix(".git")
    return (git_folder, {"name": name, "path": path, "inode": inode, "remote": remote}) if name.strip() else None


def _main_checkout(place: Path) -> tuple[Path, Path]:
    """For a worktree or a submodule, whose `.git` is a file. Also gives the git folder."""
    private = place / (place / ".git").read_text("utf-8").removeprefix("gitdir:").strip()
    if not (private / "commondir").is_file():
        return place, private  # A submodule is a project of its own.
    shared = (private / (private / "commondir").read_text("utf-8").strip()).resolve()
    return shared.parent if shared.name.startswith(".") else shared, shared


def _remote_in(config: str) -> str:
    """`origin`, or else the first, as `host/path`: the same for every protocol, and without any password."""
    _, *parts = _SECTION.split(config)
    urls = {
        name: url[1] for name, body in zip(parts[::2], parts[1::2], strict=True) if name and (url := _URL.search(body))
    }
    address = _ADDRESS.match(urls.get("origin") or next(iter(urls.values()), ""))
    return "/".join(filter(None, address.groups())).lower().rstrip("/").removesuffix(".git")[:1000] if address else ""


def _first_commit(git_folder: Path) -> str:
    """Empty if there is none, or git is missing or slow.

    A repository's config can make git run other programs. This command reads no work tree, and may fetch nothing.
    """
    import subprocess  # The hook seldom needs it, and it is slow to import.

    command = ["git", f"--git-dir={git_folder}", "rev-list", "--first-parent", "--max-parents=0", "HEAD", "--"]
    environment = os.environ | {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1"}
    try:
        found = subprocess.run(
            command, capture_output=True, env=environment, timeout=GIT_SECONDS, stdin=subprocess.DEVNULL
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return found.stdout.decode(errors="replace").strip()
