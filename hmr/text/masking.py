"""Masks credentials before they are stored. docs/benchmarks.md compares it with detect-secrets."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from hmr.text.secret_labels import HINT, is_secret, label_of, labelled
from hmr.text.secret_shapes import Span, shaped
from hmr.text.secret_values import Look, look_of

MASK = "[REDACTED]"
MOST_ECHOES = 50
LABELLED = "password or key"
_SURE_KINDS = ("private key", "access token")
# Every shape needs one of these, and most text has none.
_SHAPELY = re.compile(r"[\w.~-]{15}|://|-----| -\w|@|(?i:identified|bearer|auth|pass|secure|mqctl)")


class Masker:
    """Masks the values of one request, and remembers what it met.

    `only_sure` is for an export. That was masked when it was saved, and today's wider net must not change it.
    """

    def __init__(self, *, only_sure: bool = False) -> None:
        self._only_sure = only_sure
        self._kinds: set[str] = set()
        self._echoes: set[str] = set()

    @property
    def warnings(self) -> list[str]:
        if not self._kinds:
            return []
        return [f"A secret was masked as {MASK} and not stored: {', '.join(sorted(self._kinds))}."]

    def learn(self, value: str, *names: str | None) -> None:
        """For a fact's value, which also stands in its memory's text, where it may have no label."""
        if any(self._mask(value, name or "") == MASK != value for name in names):
            self._echoes.add(value[:200])

    def mask(self, value: Any) -> Any:
        """Mask text, or all the text in a JSON value. A secret that is no ordinary word goes wherever it appears."""
        masked = self._mask(value, "")
        look_of.cache_clear()  # Both have seen the secrets, which must not outlast the request.
        label_of.cache_clear()
        echoes = sorted(self._echoes, key=len, reverse=True)[:MOST_ECHOES]
        if not echoes:
            return masked
        return _without(masked, re.compile(rf"(?<![A-Za-z0-9])(?:{'|'.join(map(re.escape, echoes))})(?![A-Za-z0-9])"))

    def fields(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """A request's own fields, whose names are no labels. A project or a session must keep its name."""
        safe = dict(zip(given, self.mask(list(given.values())), strict=True))
        return safe | {name: self._mask(given[name], "") for name in given.keys() & {"project", "session"}}

    def _mask(self, value: Any, field: str) -> Any:
        """`field` is the name that the value stands under."""
        if isinstance(value, dict):
            return _object(
                (self._mask(name, ""), self._mask(member, field if name == "value" else name))
                for name, member in value.items()
            )
        if isinstance(value, list):
            return [self._mask(item, field) for item in value]
        if field and type(value) in (str, int) and (label := label_of(name := field[-80:].partition(" for ")[0])):
            text = str(value)
            if is_secret(label, name, text, quoted=True, alone=" " not in text) and not any(
                map(str.isspace, text[40:])
            ):
                return self._hide(text, [((0, len(text)), LABELLED)])
        if not isinstance(value, str):
            return value
        value = self._hide(value, shaped(value) if _SHAPELY.search(value) else ())
        return self._hide(value, ((span, LABELLED) for span in labelled(value))) if HINT.search(value) else value

    def _hide(self, text: str, found: Iterable[tuple[Span, str]]) -> str:
        kept, at = [], 0
        for (start, end), kind in sorted(found):
            if self._only_sure and not (kind in _SURE_KINDS or _is_sure(text, start, end)):
                continue
            if start >= at:
                kept.append(text[at:start])
                self._kinds.add(kind)
                if end - start <= 200 and look_of(text[start:end], quoted=True) >= Look.PASSWORD:
                    self._echoes.add(text[start:end])
            at = max(at, end)
        return MASK.join([*kept, text[at:]])


def _is_sure(text: str, start: int, end: int) -> bool:
    labelled_plainly = re.search(r"(?i)password(?: is |[:=] ?)$", text[max(0, start - 12) : start])
    return bool(labelled_plainly) and look_of(text[start:end], quoted=False) >= Look.PASSWORD


def _without(value: Any, secrets: re.Pattern[str]) -> Any:
    if isinstance(value, dict):
        return {name: _without(member, secrets) for name, member in value.items()}
    if isinstance(value, list):
        return [_without(item, secrets) for item in value]
    return secrets.sub(MASK, value) if isinstance(value, str) else value


def _object(members: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Two masked names can be equal, and neither value may be lost."""
    built: dict[str, Any] = {}
    for name, member in members:
        built[f"{name} {len(built)}" if name in built else name] = member
    return built
