"""Cuts a stream of bytes into lines of text, in bounded memory."""

import codecs
from collections.abc import Iterable, Iterator
from itertools import chain

from hmr.text.encoding import unicode_encoding

# Large enough for the longest memory with every character escaped.
MAX_LINE = 16 * 1024 * 1024


def text_lines(chunks: Iterable[bytes]) -> Iterator[str | None]:
    """None stands for a line over the limit. Bytes that aren't text become surrogates, to fail in their own line."""
    parts: list[str] = []
    length = 0
    for text in chain(_decoded(iter(chunks)), "\n"):
        for number, part in enumerate(text.split("\n")):
            if number:
                yield "".join(parts).strip().removeprefix("\ufeff") if length <= MAX_LINE else None
                parts, length = [], 0
            if (length := length + len(part)) <= MAX_LINE:
                parts.append(part)


def _decoded(chunks: Iterator[bytes]) -> Iterator[str]:
    head = b""
    while len(head) < 4 and (chunk := next(chunks, None)) is not None:
        head += chunk
    encoding = unicode_encoding(head)
    errors = "surrogateescape" if encoding.startswith("utf-8") else "replace"
    return codecs.iterdecode(chain([head], chunks), encoding, errors)
