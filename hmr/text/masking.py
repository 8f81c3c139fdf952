"""Masks credentials before they are stored.

The patterns are ours because detect-secrets is built for source code: it misses passwords in prose,
takes commit hashes for secrets, and reports only the prefix of several kinds of token.
"""

import re
from collections.abc import Iterable
from typing import Any

from hmr.text.words import word_list

MASK = "[REDACTED]"
MOST_ECHOES = 50

_PASSWORD = r"pass(?:word|wd|phrase|code)|(?<=_)pass|\bpwd|密码"
_NAME = rf"""{_PASSWORD} | secret(?:[ _-]?(?:access[ _-]?)?key(?:_base)?)? | token
    | (?:api|access|private|encryption|account)[ _-]?key | (?-i:(?<=[A-Z])_KEY)"""
_TOKENS = r"""
    gh[pousr]_[A-Za-z0-9]{20,} | github_pat_\w{20,} | glpat-[\w-]{16,}
  | (?<!\w-)sk-(?=[\w-]{0,200}?[A-Z0-9])(?=[\w-]{0,200}?\w{16})[\w-]{20,} | [sr]k_(?:live|test)_\w{12,} | whsec_\w{20,}
  | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{30,} | ya29\.[\w-]{20,} | GOCSPX-[\w-]{20,}
  | xox[abeprs]-[\w-]{10,} | xapp-[\w-]{20,} | (?:hf|npm|gsk|r8|dop_v1|shpat|lin_api|ntn)_[A-Za-z0-9]{28,}
  | (?:xai|pplx)-[A-Za-z0-9]{30,} | pypi-[\w-]{50,} | llm_ak_[\w-]{12,} | SG\.[\w-]{16,200}\.[\w-]{16,}
  | AGE-SECRET-KEY-1[A-Z0-9]{40,} | \d{8,10}:AA[\w-]{30,} | (?<![_-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}
"""
# In each pattern the group `secret` is what gets masked.
_CERTAIN = {
    "private key": re.compile(
        r"(?P<secret>-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
        r"(?:(?:[^-]|-(?!----))*+-----END [A-Z ]{1,50}-----|(?:\s+[A-Za-z0-9+/=]{16,})+))"
    ),
    "access token": re.compile(rf"(?<![A-Za-z0-9])(?P<secret>{_TOKENS})", re.VERBOSE | re.ASCII),
    "password in a URL": re.compile(r"://[^\s:/@]{0,200}:(?P<secret>(?![$<{\[]|\d+[?#])[^\s/]{1,200})@"),
    "password in a command": re.compile(r"curl [^\n]{0,200}?(?:-u|--user) [\w.@-]{1,60}:(?P<secret>(?![$<{\[])\S+)"),
    "webhook": re.compile(r"(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/(?P<secret>[\w/-]{20,})"),
    "authorization header": re.compile(
        r"(?:[Bb]earer|Authorization: (?:Basic|Token)) +(?![a-z]{8,}[/-])"
        r"(?P<secret>(?=[\w.~+/-]{0,99}[\d=])[\w.~+/=-]{15,}[\w=])",
        re.ASCII,
    ),
}
_LABELLED = re.compile(
    rf"""(?P<name>{_NAME}) (?:["']|\*\*)?
    (?: [ ]{{0,8}} (?P<assigned>[=:：是]) (?:\*\*(?=\s))? \s{{0,8}}
      | (?:[ ](?:for|to|of|on)(?:[ ][\w.'@/-]{{1,40}}){{1,4}}?)? [ ](?:is|was)(?:[ ]now)?:?[ ]
      | (?P<loose>[ ](?:to[ ])?) )
    (?: ["'`“‘] (?P<quoted>[^\n"'`”’]{{4,200}}) ["'`”’] | (?P<bare>[^\s"'`\u3000-\uffff]{{4,}}) )""",
    re.IGNORECASE | re.VERBOSE,
)
_SECRET_FIELD = re.compile(rf"(?P<name>{_NAME})s?(?:[ _](?:for|to|of)[ _].*)?$", re.IGNORECASE | re.VERBOSE)
# Every pattern above needs one of these, and most text has none.
_SUSPECT = re.compile(r"[\w.-]{15}|://|-----|pass|pwd|密码|secret|token|key|curl|bearer|authorization")
_IS_PASSWORD = re.compile(rf"{_PASSWORD}|pass", re.IGNORECASE)
# A path, a variable or a placeholder says where a secret is, not what it is.
_POINTER = re.compile(
    r"[<\[{(~/]|\$(?:[A-Z_]+$|[{(])|\./|\w+://|[A-Z]+(?:_[A-Z]+)+$|[a-z_.]+[(\[]|[*x.]+$|\d{4}-\d\d-\d\d"
)
_ORDINARY = word_list("not_secrets")


class Masker:
    """Masks the values of one request, and remembers what it met."""

    def __init__(self) -> None:
        self._kinds: set[str] = set()
        self._secrets: set[str] = set()

    @property
    def warnings(self) -> list[str]:
        if not self._kinds:
            return []
        return [f"A secret was masked as {MASK} and not stored: {', '.join(sorted(self._kinds))}."]

    def learn(self, value: str, *names: str | None) -> None:
        """Look at a value that stands under these names, so that `mask` knows it wherever it appears."""
        for name in names:
            self._mask(value, name or "")

    def mask(self, value: Any) -> Any:
        """Mask text, or all the text in a JSON value. A secret labelled in one place is masked in the others."""
        masked = self._mask(value, "")
        echoes = sorted(self._secrets, key=len, reverse=True)[:MOST_ECHOES]
        if not echoes:
            return masked
        return _without(masked, re.compile(rf"(?<![A-Za-z0-9])(?:{'|'.join(map(re.escape, echoes))})(?![A-Za-z0-9])"))

    def _mask(self, value: Any, field: str) -> Any:
        """`field` is the name that the value stands under."""
        if isinstance(value, dict):
            return _object(
                (self._mask(name, ""), self._mask(member, field if name == "value" else name))
                for name, member in value.items()
            )
        if isinstance(value, list):
            return [self._mask(item, field) for item in value]
        if field and (named := _SECRET_FIELD.search(field[-80:])) and type(value) in (str, int):
            text = str(value)
            if _is_secret(named["name"], text, explicit=" " not in text):
                return self._hide(text, [(0, len(text))], "password or key")
        if not isinstance(value, str) or not _SUSPECT.search(value.lower()):
            return value
        for kind, pattern in _CERTAIN.items():
            value = self._hide(value, [found.span("secret") for found in pattern.finditer(value)], kind)
        spans = [span for found in _LABELLED.finditer(value) if (span := _labelled_secret(found))]
        return self._hide(value, spans, "password or key")

    def _hide(self, text: str, spans: list[tuple[int, int]], kind: str) -> str:
        if not spans:
            return text
        self._kinds.add(kind)
        if kind == "password or key":
            self._secrets.update(text[start:end] for start, end in spans if end - start <= 200)
        starts = [0, *(end for _, end in spans)]
        ends = [*(start for start, _ in spans), len(text)]
        return MASK.join(text[start:end] for start, end in zip(starts, ends, strict=True))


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


def _labelled_secret(found: re.Match[str]) -> tuple[int, int] | None:
    group = "quoted" if found["quoted"] else "bare"
    value = found[group] if found["quoted"] else found[group].rstrip(".,;:)?")
    ends_line = found.string[found.end() : found.end() + 1] in ("", "\n", "\r")
    explicit = bool(found["quoted"] or found["assigned"] == "=" or (found["assigned"] and ends_line))
    if found["loose"] and not (_IS_PASSWORD.fullmatch(found["name"]) and re.search(r"[A-Za-z]\d|\d[A-Za-z]", value)):
        return None
    if not _is_secret(found["name"], value, explicit=explicit):
        return None
    return found.start(group), found.start(group) + len(value)


def _is_secret(name: str, value: str, *, explicit: bool) -> bool:
    """Tells "the password is hunter2" from "the password is stored elsewhere"."""
    if len(value) < 4 or _POINTER.match(value) or set(re.split(r"[-_/ ]", value.lower())) <= _ORDINARY:
        return False
    unspaced = " " not in value
    if _IS_PASSWORD.fullmatch(name):
        return explicit or (unspaced and bool(re.search(r"\d|[a-z][A-Z]|[!@#$%^&*+=].|(-\w+){3}", value)))
    # "Token" and "secret" are everyday words too, so their values must look the part.
    mixed = bool(re.search(r"\d", value)) or len(re.findall(r"[a-z][A-Z]", value[:200])) > 3
    return unspaced and ((mixed and len(value) >= 10) or (explicit and len(value) >= 20))
