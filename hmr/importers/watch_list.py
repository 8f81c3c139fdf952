"""The paths to keep in sync. Only the command line writes this file, so no caller can make the daemon read a path."""

import json
from pathlib import Path

from hmr.errors import BadInput
from hmr.importers.items import Options

NAME = "watched.json"


def read(folder: Path) -> dict[str, Options]:
    try:
        return {path: Options(**options) for path, options in json.loads((folder / NAME).read_bytes()).items()}
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, TypeError, AttributeError):
        raise BadInput(f"{folder / NAME} cannot be read. Delete it, and use `hmr import --watch` again.") from None


def encoded(watched: dict[str, Options]) -> str:
    return json.dumps({path: options._asdict() for path, options in watched.items()}, indent=2)
