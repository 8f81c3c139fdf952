"""Keeps out what HMR's own hooks told an agent. Imported, it would bring back memories since corrected or erased."""

import re
from collections.abc import Iterable, Iterator

from hmr.importers.items import Item, LeftOut, Record
from hmr.text.frames import PREFACE

HOOK_TEXT = LeftOut("texts that HMR's hooks added")

# Gemini CLI escapes the brackets.
_OPEN, _CLOSE = "(?:<|&lt;)hmr-memory(?:>|&gt;)", "(?:<|&lt;)/hmr-memory(?:>|&gt;)"
_REMARKS = (
    r"HMR: nothing from this work has been saved\.",
    r"HMR has saved this as \w+, for ",
    r"HMR could not save what the user asked it to remember\.",
    r"HMR has added no memories\. Tell the user:",
)
_ADDED = re.compile(
    # Claude Code puts a label in front, such as "Stop hook feedback:".
    r"(?:^[\w:]{1,40} hook [a-z ]{1,30}:\s+)?(?:"
    # A host may have cut a long frame short.
    rf"{re.escape(PREFACE)}.{{0,300}}?{_OPEN}.*?(?:{_CLOSE}|\Z)"
    rf"|^{_OPEN}\r?\n(?:(?!{_OPEN}|{_CLOSE}).)*+{_CLOSE}"
    rf"|(?:{'|'.join(_REMARKS)})[^\n]*)",
    re.DOTALL | re.MULTILINE,
)


def without_hook_text(items: Iterable[Item]) -> Iterator[Item]:
    for item in items:
        if not isinstance(item, Record) or not _may_hold_some(content := item.fields.get("content", "")):
            yield item
            continue
        rest, count = _ADDED.subn("", content)
        if count:
            yield HOOK_TEXT._replace(times=count)
        if rest.strip():
            yield item._replace(fields=item.fields | {"content": rest.strip()}) if count else item


def _may_hold_some(content: object) -> bool:
    return isinstance(content, str) and ("HMR" in content or "hmr-memory" in content)
