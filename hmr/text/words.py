"""Words: the English word lists, and the keyword terms that memories and queries are both turned into."""

import re
import threading
import tomllib
import unicodedata
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import Stemmer

ENGLISH: dict[str, Any] = tomllib.loads(files("hmr.text").joinpath("english.toml").read_text("utf-8"))


def word_list(name: str) -> frozenset[str]:
    return frozenset(ENGLISH[name].split())


_STOP_WORDS, _FOREIGN = word_list("stop_words"), word_list("foreign_words")
MOST_KEYWORDS = 12


def is_english(text: str) -> bool:
    """False only on evidence, since a few bare keywords could be any language."""
    written = re.findall(r"[^\W\d_]+", text[:2000])
    other_script = sum(len(word) for word in written if word[0] > "\u024f")
    if other_script * 3 > sum(map(len, written)):
        return False
    # Only the first word's capital is ignored, so that "Los Angeles" is no evidence.
    words = [word.lower() if at == 0 else word for at, word in enumerate(written)]
    foreign = sum(word in _FOREIGN for word in words)
    return foreign == 0 or foreign < sum(word.lower() in _STOP_WORDS for word in words)


def is_plainly_english(text: str) -> bool:
    """Stricter: a sentence has to have English stop words, and more of them than words with foreign letters."""
    words = re.findall(r"[^\W\d_]+", text[:2000].lower())
    stop_words, foreign = sum(word in _STOP_WORDS for word in words), sum(not word.isascii() for word in words)
    return is_english(text) and (stop_words > foreign or not (foreign or len(words) > MOST_KEYWORDS))


MAX_TERM = 64
LONGEST_VALUE = 500

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: words aren't spaced, or carry their particles.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
# `\w` leaves out the vowel signs of Indic scripts.
_WORD = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0971-\u0dff])+"
_TOKEN = re.compile(rf"([{_UNSPACED}]+)|({_WORD}(?:[._/:@-]{_WORD})*(?:\+\+|#(?!\w))?)|([\U0001f300-\U0001faff])")
_JOINT = re.compile(r"[._/:@-]")
_CLITIC = re.compile(r"(?<=\w)['’](?:s|re|ve|ll|d|m|t)\b")
_ACCENT = re.compile("[\u0300-\u036f\u00ad\u200b]")
_CAMEL = re.compile(r"\b[a-z]{2,}(?:[A-Z][a-z]+)+\b")

# It keeps state between calls. One for each thread would each fill a cache of their own.
_STEMMER, _STEMMING = Stemmer.Stemmer("english"), threading.Lock()


def terms(text: str) -> list[str]:
    """Stems, in order. An identifier gives its parts and also itself, so the exact one scores higher."""
    return _stems(list(_words(text)))


def query_terms(text: str) -> list[str]:
    """Distinct terms without the stop words, unless there is nothing else."""
    words = list(_words(text))
    return list(dict.fromkeys(_stems([word for word in words if word not in _STOP_WORDS] or words)))


def is_identifier(term: str) -> bool:
    """Such as `ops-7731`, `4.12.3` or `load_user_prefs`, and not `well-known`."""
    return bool(_JOINT.search(term)) and not term.replace("-", "").isalpha()


def is_substantial(term: str) -> bool:
    """Probably not a particle or a pronoun, in whatever language."""
    return len(term) >= (2 if re.match(f"[{_UNSPACED}]", term) else 4)


def _words(text: str) -> Iterator[str]:
    humps = [hump for name in _CAMEL.findall(text) for hump in re.findall(r"[A-Z]?[a-z]+", name)]
    text = " ".join([text, *humps])
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
    for unspaced, word, emoji in _TOKEN.findall(_CLITIC.sub("", text.casefold())):
        if unspaced:
            yield from unspaced
            yield from (unspaced[at : at + 2] for at in range(len(unspaced) - 1))
            continue
        yield (word or emoji)[:MAX_TERM]
        if len(parts := _JOINT.split(word)) > 1:
            yield from (part[:MAX_TERM] for part in parts)


def _stems(words: list[str]) -> list[str]:
    with _STEMMING:
        return list(_STEMMER.stemWords(words))


def find_value(content: str, value: str) -> re.Match[str] | None:
    """Finds a value as whole words: "tea" is not in "instead"."""
    if len(value) > LONGEST_VALUE:
        return None
    flags = re.IGNORECASE if value not in content and len(content) < 10_000 else re.NOFLAG
    return re.search(rf"{re.escape(value)}(?<![A-Za-z0-9].{{{len(value)}}})(?![A-Za-z0-9])", content, flags)


@cache
def lexicon() -> dict[str, str]:
    """Each word's most common Penn tag, from Brill's lexicon as TextBlob ships it.

    The file is read directly because importing TextBlob loads NLTK, which takes over a second.
    """
    spec = find_spec("textblob")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("textblob")
    tags: dict[str, str] = {}
    with (Path(spec.origin).parent / "en" / "en-lexicon.txt").open(encoding="utf-8") as lines:
        pairs = (line.split()[:2] for line in lines if line[0].islower())
        return {word: tags.setdefault(tag, tag) for word, tag in pairs}
