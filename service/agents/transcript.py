"""Reads how much an agent has done since it last saved, from its host's transcript."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

LAST_BYTES = 4 << 20
_CALL = re.compile(rb'"(?:tool_use|function_call|custom_tool_call)"')
_SAVES = ("memory_save", "memory_save_state", "memory_update", "memory_finish_task")


def calls_since_last_save(path: Path) -> int:
    count = 0
    for name in _tools_called(path):
        # Looking something up in memory is no work to be saved.
        count = 0 if name.endswith(_SAVES) else count + ("memory_" not in name)
    return count


def _tools_called(path: Path) -> Iterator[str]:
    if not path.is_file():
        return
    with path.open("rb") as stream:
        stream.seek(max(0, path.stat().st_size - LAST_BYTES))
        for line in filter(_CALL.search, stream):
            with suppress(ValueError, LookupError, TypeError):  # The first and last line may be halves.
                entry = json.loads(line)
                blocks = [entry["payload"]] if "payload" in entry else entry["message"]["content"]
                yield from (str(block["name"]) for block in blocks if "name" in block)
