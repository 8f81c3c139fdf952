"""Names the encoding of bytes. Only imported files can be in a legacy code page, so only they are guessed at."""

import json
from typing import IO

_SAMPLE = 4 << 20
_UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
# With every code page to choose from, chardet takes a short "Zoë" for Thai.
_LEGACY = ["cp1252", "cp1251", "gb18030", "cp932", "cp949", "big5"]


def unicode_encoding(head: bytes) -> str:
    """UTF-8, unless the first four bytes show UTF-16 or UTF-32. For requests, key files and configs."""
    return json.detect_encoding(head)


def guess_encoding(file: IO[bytes]) -> str:
    import chardet  # Slow to import, and only `hmr import` needs it.

    # The extra byte tells chardet that the sample may end in the middle of a character.
    sample = file.read(_SAMPLE + 1)
    name = chardet.detect(sample, max_bytes=_SAMPLE, include_encodings=_UNICODE + _LEGACY, compat_names=False)[
        "encoding"
    ]
    # A file may stop being ASCII after the sample. None means binary, which the importer refuses by its content.
    return "utf-8" if name is None or name == "ascii" else name
