"""Names the project that a folder belongs to."""

from pathlib import Path


def project_of(folder: Path) -> str | None:
    """The repository's folder name, the same from every worktree and subfolder. None outside a repository.

    git itself isn't run: that takes longer, and a repository's config can make it run other programs.
    """
    try:
        folder = folder.resolve()
        for place in (folder, *folder.parents):
            marker = place / ".git"
            if marker.is_dir():
                return place.name or None
            if marker.is_file():
                return _main_checkout(place, marker).name.removesuffix(".git") or None
    except (OSError, ValueError):
        return None
    return None


def _main_checkout(place: Path, marker: Path) -> Path:
    private = place / marker.read_text("utf-8").removeprefix("gitdir:").strip()
    if not (private / "commondir").is_file():
        return place  # A submodule is a project of its own.
    shared = (private / (private / "commondir").read_text("utf-8").strip()).resolve()
    return shared.parent if shared.name.startswith(".") else shared
