"""Text that never comes in: what is marked private, and what HMR's own hooks told an agent.

A hook's text would bring back memories that have since been corrected or erased.
"""

import re
from collections.abc import Iterable, Iterator

from hmr.importers.items import Item, LeftOut, Record
from hmr.text.frames import PREFACE
from hmr.text.private import public

HOOK_TEXT = LeftOut("texts that HMR's hooks added")
PRIVATE = LeftOut("texts marked <private>")

# Gemini CLI escapes the brackets.
_OPEN, _CLOSE = "(?:<|&lt;)hmr-memory(?:>|&gt;)", "(?:<|&lt;)/hmr-memory(?:>|&gt;)"
_SCOPE = "The project here is "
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
# In a saved chat, a label such as "user:" may stand in front.
_START = re.compile(rf"(?:.{{0,60}}[:>] ?)?(?:(?P<preface>{re.escape(PREFACE)})\s*$|{'|'.join(_REMARKS)})")


def without_withheld_text(items: Iterable[Item]) -> Iterator[Item]:
    """The daemon drops private text too, from every field. Here it is counted, and kept out of a dry run's samples."""
    for item in items:
        if not isinstance(item, Record) or not isinstance(content := item.fields.get("content"), str):
            yield item
            continue
        rest, count = _ADDED.subn("", content) if "HMR" in content or "hmr-memory" in content else (content, 0)
        if count:
            yield HOOK_TEXT._replace(times=count)
        if (kept := public(rest)) != rest:
            yield PRIVATE
        if kept == content:
            yield item
        elif kept.strip():
            yield item._replace(fields=item.fields | {"content": kept.strip()})


class HookLines:
    """Blanks our hooks' text in a note, such as a saved chat. The other lines keep their numbers."""

    def __init__(self) -> None:
        self.count = 0
        self.in_frame = self._after_preface = False

    def blanked(self, line: str) -> str:
        if self.in_frame:
            self.in_frame = not re.search(_CLOSE, line)
        elif start := _START.match(line):
            self.count += 1
            self._after_preface = bool(start["preface"])
        elif self._after_preface and re.fullmatch(rf"[\s>]*{_OPEN}\s*", line):
            self.in_frame, self._after_preface = True, False
        elif not (self._after_preface and _SCOPE in line):
            self._after_preface = False
            return line
        return "\n"
