"""Why one memory replaced another. A stored reason has no words of a memory, so erasing one leaves none behind.

Where a reason quotes a fact it holds a reference, such as `{fact_1a2b.value}`, which is filled in when it is shown.
"""

import re
from collections.abc import Iterator
from itertools import product

from hmr.store import claims
from hmr.store.claims import Claim, Link
from hmr.store.database import Database
from hmr.text.names import opening

UNSTATED = "a later memory replaced it"
CALLER = "the caller replaced it"
CHOSEN = "the user chose the newer one"
JUDGED = "the judge read a later note as replacing it"
OPPOSITE = "it says the opposite"
FORMER = "it names “{old.value}” as what was replaced"
IN_CHARGE = "it puts {new.subject} in place of {old.subject}"
RIVAL = "it gives “{new.value}” in place of “{old.value}”"
NEW_VALUE = "{new.name} of {new.subject} became “{new.opening}”"

OPENING_CHARS = 60
_REFERENCE = re.compile(r"\{([\w-]+)\.(value|opening|subject|name)\}")
_WORDLESS = re.compile(rf"{CALLER}|{CHOSEN}|{OPPOSITE}|{JUDGED} \(\d+% sure\)")


def worded(db: Database, reason: str, old: int, new: int) -> str:
    """It can quote only these two memories."""
    cited = {id: claims.with_id(db, id, old, new) for id, _ in _REFERENCE.findall(reason)}
    found = {id: claim for id, claim in cited.items() if claim}
    return _filled(reason, found) if len(found) == len(cited) else UNSTATED


def to_store(db: Database, link: Link) -> str:
    """For a link whose reason is in words, as in an export. What its two memories don't bear out is dropped."""
    if _WORDLESS.fullmatch(link.reason):
        return link.reason
    return next(
        (stored for stored, words in _candidates(db, link) if words.casefold() == link.reason.casefold()), UNSTATED
    )


def _candidates(db: Database, link: Link) -> Iterator[tuple[str, str]]:
    old = claims.with_id(db, link.claim, link.old, link.old) if link.claim else None
    for new, shape in product(claims.ever_of(db, link.new), (RIVAL, FORMER, IN_CHARGE) if old else (NEW_VALUE,)):
        stored = claims.citing(shape, new, old)
        yield stored, _filled(stored, {each.id: each for each in (old or new, new)})


def _filled(reason: str, cited: dict[str, Claim]) -> str:
    def words(reference: re.Match[str]) -> str:
        claim, part = cited[reference[1]], reference[2]
        return opening(claim.value, OPENING_CHARS) if part == "opening" else str(getattr(claim, part))

    return _REFERENCE.sub(words, reason)
