"""Names the encoding of bytes. Only imported files can be in a legacy code page, so only they are guessed at."""

import json
import re
from typing import IO

_CHUNK = 1 << 16
_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
# With every code page to choose from, chardet takes a short "Zoë" for Thai.
_LEGACY = ["cp1252", "cp1251", "gb18030", "cp932", "cp949", "big5"]
# Settles near-ties for cp1252, as in a lone "José", and keeps a line that starts with "BMW" from looking like a bitmap.
_LEAD_IN = b"The text is: "
_BOM_OR_ZERO = re.compile(rb"\xef\xbb\xbf|\xff\xfe|\xfe\xff|.?\0", re.DOTALL)


def unicode_encoding(head: bytes) -> str:
    """UTF-8, unless the first four bytes show UTF-16 or UTF-32. For requests, key files and configs."""
    return json.detect_encoding(head)


def guess_encoding(file: IO[bytes]) -> str:
    import chardet  # Slow to import, and only `hmr import` needs it.

    found = chardet.detect(_sample(file), include_encodings=_UNICODE + _LEGACY, compat_names=False)
    return found["encoding"] or "utf-8"  # None means binary, which the importer refuses by its content.


def _sample(file: IO[bytes]) -> bytes:
    """The line with the most non-ASCII bytes. Given whole chunks, chardet rules out UTF-8 for one damaged byte."""
    chunk = file.read(_CHUNK)
    if _BOM_OR_ZERO.match(chunk):
        return chunk
    while chunk and chunk.isascii():
        chunk = file.read(_CHUNK)
    lines = (chunk + file.readline(_CHUNK)).splitlines(keepends=True)
    line = max(lines, key=lambda line: sum(byte > 127 for byte in line), default=b"")
    return line and _LEAD_IN + line
