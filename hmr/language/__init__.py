"""What HMR knows of English, kept as data apart from the logic."""

import re
import tomllib
from importlib.resources import files
from typing import Any

ENGLISH: dict[str, Any] = tomllib.loads(files(__name__).joinpath("english.toml").read_text("utf-8"))


def word_list(name: str) -> frozenset[str]:
    return frozenset(ENGLISH[name].split())


_OWN, _FOREIGN = word_list("stop_words"), word_list("foreign_words")


def is_english(text: str) -> bool:
    """False only on evidence, since a few bare keywords could be any language."""
    written = re.findall(r"[^\W\d_]+", text[:2000])
    other_script = sum(len(word) for word in written if word[0] > "\u024f")
    if other_script * 3 > sum(map(len, written)):
        return False
    # Only the first word's capital is ignored, so that "Los Angeles" is no evidence.
    words = [word.lower() if at == 0 else word for at, word in enumerate(written)]
    foreign = sum(word in _FOREIGN for word in words)
    return foreign == 0 or foreign < sum(word.lower() in _OWN for word in words)
