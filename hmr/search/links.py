"""The second hop: from the names in the best notes to the other passages that have those names.

"Where does my manager live?" matches "My manager is Priya", and what it asks for is in "Priya moved to Leeds".
"""

import re
from typing import NamedTuple

import numpy as np

from hmr.index.catalog import Array, Keys
from hmr.search.evidence import Evidence
from hmr.text.words import is_identifier, lexicon, terms

BRIDGES = 5
MOST_NAMES = 8
# A name in more passages than this leads nowhere in particular.
MOST_HOLDERS = 40
# The higher, the more a bridge counts that matches less well than the best.
SOFTNESS = 2

_WORD = re.compile(r"\w+(?:[./:@-]\w+)*")


class Link(NamedTuple):
    bridge: int
    name: str
    strength: float
    """Higher for a bridge that matches the query well, and for a rare name."""


def follow(evidence: Evidence, keys: Keys) -> dict[int, Link]:
    """The strongest link to each passage that the request may see and that holds."""
    catalog, holding, query = evidence.catalog, evidence.selection.holding, evidence.query
    # Every turn of a conversation is full of names, and has its neighbours for context.
    keys = keys[holding[keys] & (catalog["session"][keys] == 0)]
    matches = evidence.first_impression(keys, evidence.meanings(keys))
    links: dict[int, Link] = {}
    for at in np.argsort(-matches)[:BRIDGES].tolist():
        bridge, weight = int(keys[at]), float(np.exp(matches[at] / SOFTNESS))
        memory = int(catalog["memory"][bridge])
        text = evidence.timeline.row(memory).content[catalog["start"][bridge] : catalog["end"][bridge]]
        for term, name in [pair for pair in _names_in(text) if pair[0] not in query.terms][:MOST_NAMES]:
            holders = evidence.index.keywords.postings(term).keys
            holders = holders[holding[holders]]
            if 1 < len(holders) <= MOST_HOLDERS:
                link = Link(bridge, name, weight * float(evidence.rarity(np.array(len(holders) - 1))))
                for key in holders[catalog["memory"][holders] != memory].tolist():
                    if key not in links or links[key].strength < link.strength:
                        links[key] = link
    return links


def signals(keys: Keys, links: dict[int, Link], impressions: Array) -> dict[str, Array]:
    """`linked_gap` draws a linked passage up towards its bridge."""
    at, found = keys.searchsorted(list(links)), np.zeros((2, len(keys)))
    bridges, _, strengths = map(np.array, zip(*links.values(), strict=True))
    found[0, at] = strengths**2
    found[1, at] = strengths * np.maximum(impressions[keys.searchsorted(bridges)] - impressions[at], 0) / 3
    return {"linked": found[0], "linked_gap": found[1]}


def _names_in(text: str) -> list[tuple[str, str]]:
    """Each name's term, and the name as written: an identifier, a word unknown to the lexicon, or a capital."""
    found: dict[str, str] = {}
    for match in _WORD.finditer(text):
        word, opens = match[0], text[: match.start()].rstrip()[-1:] in ".!?:"
        unknown = word.isalpha() and not {word.lower(), word.lower().removesuffix("s")} & lexicon().keys()
        if len(word) > 2 and (unknown or is_identifier(word) or (word[0].isupper() and not opens)):
            found.update(dict.fromkeys(terms(word)[:1], word))
    return list(found.items())
