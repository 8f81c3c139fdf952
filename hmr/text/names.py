"""Ids, cursors, and how names are compared."""

import hashlib
import re
import secrets
import unicodedata
from functools import lru_cache

from hmr.errors import BadInput

_SEPARATORS = re.compile(r"[\s_\-\x1f]+")


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(8)}"


def position(cursor: str) -> int:
    if not (cursor.isascii() and cursor.isdigit() and len(cursor) < 10):
        raise BadInput("cursor: pass the next_cursor of the previous page, unchanged.")
    return int(cursor)


def fold(name: str | None) -> str:
    """One spelling for `Home City`, `home-city` and `home_city`."""
    if not name:
        return ""
    return _fold_short(name) if len(name) < 200 else _fold(name)


def _fold(name: str) -> str:
    return _SEPARATORS.sub("", unicodedata.normalize("NFKC", name).casefold()) or "-"


_fold_short = lru_cache(maxsize=4096)(_fold)


def in_scope(owner: str | None, project: str | None) -> bool:
    """A project sees its own and what belongs to none. With no project, everything is seen."""
    return not (project and owner) or fold(owner) == fold(project)


def opening(text: str, limit: int) -> str:
    """The first words of a text, on one line, in at most `limit` characters."""
    words = " ".join(text.lstrip()[: limit * 4].split())
    if len(words) <= limit:
        return words
    head = words[:limit]
    return (head.rpartition(" ")[0] if " " in head[limit // 2 :] else head[:-1]) + "…"


def path_digest(path: str) -> str:
    return hashlib.sha256(path.encode()).hexdigest()[:24]
