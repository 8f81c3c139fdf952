"""Reads a subject: whose it is, and what it is."""

from typing import NamedTuple

from hmr.language.words import Words, is_name, spelled, tag
from hmr.understanding.grammar import NOUNS, SUBJECTS
from hmr.understanding.values import bare


class Subject(NamedTuple):
    """In "Dana's manager", Dana is the owner and the manager is the thing. Either can be missing."""

    owner: str | None
    thing: Words

    def name(self, text: str) -> str:
        thing = spelled(self.thing, text)
        return f"{self.owner}'s {thing}" if self.owner and thing else self.owner or thing

    @property
    def head(self) -> str:
        return self.thing[-1].low if self.thing else ""

    @property
    def noun(self) -> str:
        """The thing, less the words that only say that there is one: "my preferred shell" is a shell."""
        words = [word.low.replace("favourite", "favorite").replace("colour", "color") for word in self.thing]
        return " ".join(word for word in words if word not in NOUNS["singling"] or word == "favorite") or self.head

    @property
    def singled(self) -> bool:
        return any(word.low in NOUNS["singling"] for word in self.thing[:-1])

    @property
    def is_a_person(self) -> bool:
        if not self.thing or self.head in NOUNS["people"]:
            return True
        unknown = all(tag(word) in ("", "NNP") and word.text.isalpha() for word in self.thing)
        return unknown and len(self.thing) <= 2 and self.thing[0].text.istitle()


def read_subject(words: Words, text: str, me: str) -> Subject:
    lows = [word.low for word in words]
    if is_self(words):
        return Subject(me, ())
    if lows[0] in SUBJECTS["own"] and "'s" not in lows:
        # "My sister Ada" is Ada.
        names_them = len(words) > 2 and lows[-2] in NOUNS["several"] and is_name(words[-1])
        return Subject(None, words[-1:]) if names_them else Subject(me, words[1:])
    for at in reversed(range(1, len(words) - 1)):
        if lows[at] == "'s":
            return Subject(read_subject(words[:at], text, me).name(text), words[at + 1 :])
        if lows[at] in ("of", "for") and lows[at - 1] in NOUNS["attributes"]:
            return Subject(read_subject(words[at + 1 :], text, me).name(text), bare(words[:at]))
    return Subject(None, bare(words))


def is_self(words: Words) -> bool:
    """A note with no subject, like "lives in Leeds", is about the user too."""
    return not words or " ".join(word.low for word in words) in SUBJECTS["self"]
