"""Reads how much an agent has done since it last saved, from its host's transcript."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

LAST_BYTES = 4 << 20
_CALL = re.compile(rb'"(?:tool_use|function_call|custom_tool_call|toolCalls)"')
_SAVES = ("memory_save", "memory_save_state", "memory_update", "memory_finish_task")


def calls_since_last_save(names: Iterable[str]) -> int:
    count = 0
    for name in names:
        # Looking something up in memory is no work to be saved.
        count = 0 if name.endswith(_SAVES) else count + ("memory_" not in name)
    return count


def tools_called(path: Path) -> Iterable[str]:
    """Reads the transcripts of Claude Code, Codex and Gemini CLI. The last writes a call again when it changes."""
    if not path.is_file():
        return ()
    names: dict[object, str] = {}
    with path.open("rb") as stream:
        stream.seek(max(0, path.stat().st_size - LAST_BYTES))
        for line in filter(_CALL.search, stream):
            with suppress(ValueError, LookupError, TypeError, AttributeError):  # The first and last may be halves.
                entry = json.loads(line)
                calls = entry.get("toolCalls") or (
                    [entry["payload"]] if "payload" in entry else entry["message"]["content"]
                )
                for call in (call for call in calls if "name" in call):
                    names[call.get("id") or len(names)] = str(call["name"])
    return names.values()
