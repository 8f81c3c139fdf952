"""Splits a sentence into words, and says what kind of word each is."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

_PIECE = re.compile(r"""[,;()"“”!?]|[.:](?=\s|$)|(?:[^\s,;()"“”!?.:]|[.:](?!\s|$)|(?<=\d),(?=\d{3}))+""")
_CLITIC = re.compile(r"(?i)(?<=\w)(?:n['’]t|['’](?:s|m|re|ve|ll|d))$|(?<=s)['’]$")
_SHORT = {"'m": "am", "'re": "are", "'ve": "have", "'ll": "will", "'d": "would", "'": "'s", "n't": "not"}
_STUMPS = {"ca": "can", "wo": "will"}
_NO_APOSTROPHE = re.compile(r"(?i)(i)(m|ve)|(do|does|did|is|are|ca|wo|has|have)(nt)|(can)(not)")


class Word(NamedTuple):
    text: str
    low: str
    start: int
    end: int


Words = Sequence[Word]


def words_of(text: str, start: int, end: int) -> list[Word]:
    """Contractions are spelled out, and punctuation stands alone."""
    found = []
    for piece in _PIECE.finditer(text, start, end):
        word, at = piece[0], piece.start()
        if clitic := _CLITIC.search(word):
            cut, tail = clitic.start(), clitic[0].lower().replace("’", "'")
        elif joined := _NO_APOSTROPHE.fullmatch(word):
            tail = joined[joined.lastindex or 0].lower()
            cut, tail = len(word) - len(tail), "not" if tail[0] == "n" else f"'{tail}"
        else:
            found.append(Word(word, word.lower().strip("`*") or word, at, piece.end()))
            continue
        head = word[:cut].lower()
        found.append(Word(word[:cut], _STUMPS.get(head, head), at, at + cut))
        found.append(Word(word[cut:], _SHORT.get(tail, tail), at + cut, piece.end()))
    return found


def spelled(words: Words, text: str) -> str:
    """As written, unless words between them were taken out."""
    whole = text[words[0].start : words[-1].end] if words else ""
    return whole if len(words_of(whole, 0, len(whole))) == len(words) else " ".join(word.text for word in words)


class Phrases:
    """A set of words and phrases to look for."""

    def __init__(self, listed: str | Iterable[str]) -> None:
        phrases = listed.split(",") if isinstance(listed, str) else listed
        self._all = {" ".join(phrase.split()) for phrase in phrases}
        self._by_first: dict[str, list[list[str]]] = {}
        for phrase in sorted(self._all, key=len, reverse=True):
            self._by_first.setdefault(phrase.split()[0], []).append(phrase.split())

    def __contains__(self, phrase: str) -> bool:
        return phrase in self._all

    def __iter__(self) -> Iterator[str]:
        return iter(self._all)

    def length_at(self, words: Words, at: int) -> int:
        """The number of words in the longest phrase that starts there, or 0."""
        for phrase in self._by_first.get(words[at].low, ()) if at < len(words) else ():
            if [word.low for word in words[at : at + len(phrase)]] == phrase:
                return len(phrase)
        return 0

    def find(self, words: Words) -> slice | None:
        for at, word in enumerate(words):
            if word.low in self._by_first and (length := self.length_at(words, at)):
                return slice(at, at + length)
        return None

    def remove(self, words: list[Word]) -> bool:
        """Take every occurrence out of the list. True if there was one."""
        before = len(words)
        while found := self.find(words):
            del words[found]
        return len(words) < before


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


def tag(word: Word) -> str:
    """Empty for a word that isn't ordinary English."""
    return lexicon().get(word.low, "")


def is_name(word: Word) -> bool:
    """Capitalised, or unknown in lower case, as "denver" is."""
    return word.low != "i" and word.text[0].isalpha() and (word.text[0].isupper() or tag(word) in ("", "NNP"))
