"""What a value looks like: a pointer to a secret, ordinary words, a password or random characters."""

import re
from enum import IntEnum
from functools import lru_cache

from hmr.text.words import lexicon, word_list


class Look(IntEnum):
    HARMLESS = 0
    WORDS = 1
    """Could be a weak password, or a name."""
    PASSWORD = 2
    RANDOM = 3


_ORDINARY = word_list("not_secrets")
# Each says where a secret is, or stands in for one.
_POINTER = re.compile(
    r"""[<\[{(].*[>\]})]$ | [<{]$ | \{\{ | <[%?] | \[REDACTED | \$[{(] | \$[A-Za-z_]+(?:$|[\[:/-]) | \$[A-Z_\d]+$ | \#\{
    | %\w+%$ | %[(s] | ~/ | \.\.?/ | /[a-z_.]+/ | /\^ | [A-Za-z]:\\ | [\w+]+:// | (?:env|file|arn|vault|op|ssm):
    | [!&]+[a-z_]+$ | [A-Z]+(?:_[A-Z]+)+$ | \d{4}-\d\d-\d\d | [\^~A-Za-z]{0,12}\d{1,3}(?:\.\d+)+(?:-\w+)?$
    | \d+:\d+\.?$ | \?[A-Z_]+ | [\w:-]*:\*$ | [a-z]+=[^=,]+,[a-z]+= | [a-z_]+(?:[|][a-z_]+(?::[\w,]+)?)+$
    | [\w./-]+/$ | [A-Z][a-z]+-[A-Z][a-z]+$ | [A-Z_]+\]$ | [a-z]+(?:/[a-z][a-z\d_-]*){2,}$
    | [\w./-]*(?:/[\w.-]+\.[a-z\d]{2,7}|\.(?:pem|key|txt|json|ya?ml|crt|jks|p12))$""",
    re.VERBOSE,
)
_PLACEHOLDER = re.compile(r"xxxx|\*\*\*|\.\.\.|…|•••|your[-_ ]|[-_ ]here$|placeholder|^(?:replace|insert)[-_ ]|omitted")
_CODE = re.compile(
    r"[\w$@.:>-]*[a-z_][(\[](?![^()]+\)\w)|\$?[A-Za-z_]\w*(?:(?:\.|::|->)[A-Za-z_]\w*){2}|\$?\w+(?:\.|::|->)[A-Za-z_]+$"
    r"|[A-Z][A-Za-z]+\d\d?(?:String|Array|\(\d+\))$"
)
# Parts that are a word or a number, with at most a short version on the end: `order_line_id_v2`, `SEC-2291`.
_NAME = re.compile(r"(?:[a-z]+|[A-Z]+|\d+|[a-z]\d{1,2})(?:[-_./:](?:[a-z]+|[A-Z]+|\d+|[a-z]\d{1,2}))+|\S+@\S+\.[a-z]+")
_RUN = re.compile(r"[A-Za-z0-9]{8,}")
_SWITCH = re.compile(r"(?=[a-z][A-Z]|[A-Za-z]\d|\d[A-Za-z])")
_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")


def parts_of(name: str) -> list[str]:
    """Splits `dbPassword_2` into db, password and 2."""
    return [part.lower() for part in _PART.findall(name)]


@lru_cache(256)
def look_of(value: str, *, quoted: bool) -> Look:
    value = value[:200]
    if len(value) < 4 or _PLACEHOLDER.search(value.lower()) or set(re.split(r"[-_/ ]", value.lower())) <= _ORDINARY:
        return Look.HARMLESS
    if _POINTER.match(value) or (not quoted and _CODE.match(value)):
        return Look.HARMLESS
    if _is_random(value):
        return Look.RANDOM
    if " " in value or _NAME.fullmatch(value) or len(value) < 6:
        return Look.WORDS
    return Look.PASSWORD if re.search(r"[^\W\d]", value) and re.search(r"[\d!@#$%^&*+=?~]", value) else Look.WORDS


def is_dictionary_word(value: str) -> bool:
    return all(part in lexicon() or part in _ORDINARY for part in re.split(r"[-/]", value.lower()))


def _is_random(value: str) -> bool:
    """Random characters switch often between letters, capitals and digits, and don't spell words."""
    runs = "".join(_RUN.findall(value))
    if len(value) < 16 or len(runs) < max(14, len(value) * 0.45):
        return False
    spelled = sum(len(part) for part in parts_of(runs) if len(part) > 3 and part in lexicon())
    return len(_SWITCH.findall(runs)) * 6 >= len(runs) and spelled * 2 < len(runs)
