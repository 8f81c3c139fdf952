"""Bytes as text, and text as lines of bounded length."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

import charset_normalizer

from hmr.importers.decoding import MAX_LINE
from hmr.importers.items import BadFile
from hmr.importers.sources import Source

CHUNK = 1 << 16
TOO_LONG = f"is longer than the limit of {MAX_LINE >> 20} MiB."

_CONTROL = re.compile("[\x00-\x08\x0e-\x1a]")
# The detector misjudges short text, so it gets few choices, and only where whole words are outside ASCII.
_FOREIGN_WORD = re.compile(rb"[\x80-\xff]{4}")
_LIKELY = ["cp1252", "cp1251", "gb18030", "cp932", "cp949", "big5"]


@contextmanager
def open_text(source: Source, *, keep_line_ends: bool = False) -> Iterator[TextIO]:
    source.encoding = source.encoding or _encoding_of(source)
    codec = "utf-8-sig" if codecs.lookup(source.encoding).name == "utf-8" else source.encoding
    with source.open() as stream, io.TextIOWrapper(stream, codec, "replace", "" if keep_line_ends else None) as text:
        try:
            yield text
        except UnicodeError:
            raise BadFile(f"is not {source.encoding} text. Give its encoding with --encoding.") from None


def head_of(source: Source) -> str:
    with open_text(source) as text:
        return text.read(CHUNK)


def is_binary(head: str) -> bool:
    return len(_CONTROL.findall(head)) > 2 + len(head) // 50


def lines_of(source: Source, *, keep_line_ends: bool = False) -> Iterator[str]:
    with open_text(source, keep_line_ends=keep_line_ends) as text:
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE + 1), ""), 1):
            if len(line) > MAX_LINE:
                raise BadFile(f"{TOO_LONG} Reading stopped here.", f"line {number}")
            yield line


def _encoding_of(source: Source) -> str:
    with source.open() as stream:
        sample = stream.read(CHUNK)
        if (marked := json.detect_encoding(sample)) != "utf-8":
            return marked
        while sample and sample.isascii():
            sample = stream.read(CHUNK)
        sample += stream.readline(CHUNK)
    # One damaged byte, or a cut in the middle of a letter, doesn't make UTF-8 something else.
    decoded = codecs.getincrementaldecoder("utf-8")("replace").decode(sample)
    damaged = decoded.count("\ufffd") - sample.count("\ufffd".encode())
    if damaged * 2 <= sum(not letter.isascii() for letter in decoded):
        return "utf-8"
    telling = b"\n".join(filter(_FOREIGN_WORD.search, sample.splitlines()))
    guess = charset_normalizer.from_bytes(telling, cp_isolation=_LIKELY).best() if telling else None
    return guess.encoding if guess else "cp1252"
