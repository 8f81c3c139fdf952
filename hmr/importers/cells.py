"""Prevents CSV formula injection: export adds an apostrophe before a formula, and import removes it."""

import re

# Spreadsheets skip leading space, and some read the full-width signs too.
_STARTS_ONE = r"(?:'*[\t\r]|[\s\0\ufeff']*[=+\-@＝＋－＠])"
# Where the separator is a semicolon, a spreadsheet ignores our quotes and finds cells inside the text. There a dash
# is usually a list's, and does no harm without a call or a link after it.
_STARTS_ONE_INSIDE = r"""'*[ "]{0,20}(?:[=＝]|[+\-@＋－＠][^;\r\n]{0,200}?[(|!])"""
_UNGUARDED = re.compile(rf"^(?={_STARTS_ONE})|(?<=[;\r\n])(?={_STARTS_ONE_INSIDE})")
_GUARD = re.compile(rf"^'(?={_STARTS_ONE})|(?<=[;\r\n])'(?={_STARTS_ONE_INSIDE})")


def guarded(cell: str) -> str:
    return _UNGUARDED.sub("'", cell)


def unguarded(cell: str) -> str:
    return _GUARD.sub("", cell)
