"""Flat arrays on disk, such as the graph's, encrypted and authenticated.

hnswlib's own file is plaintext, reports no failed write, and crashes the process when damaged. This one
is a random salt and then AES-GCM blocks: a JSON description, followed by the bytes of each array.
"""

import hmac
import json
import os
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from hmr.store.files import replacing

BLOCK = 1 << 20
SALT = 16
TAG = 16
# Part of the key, so a file in any other layout reads as damaged and is rebuilt.
FORMAT = b"hmr snapshot 1, hnswlib 0.8.0"


class _Blocks:
    """Each block's number is its nonce, so blocks cannot be dropped or reordered."""

    def __init__(self, file: BinaryIO, key: bytes, salt: bytes) -> None:
        self._file = file
        self._cipher = AESGCM(hmac.digest(key, FORMAT + salt, "sha256"))
        self._number = 0

    def write(self, plain: bytes) -> None:
        self._file.write(self._cipher.encrypt(self._nonce(), plain, None))

    def read(self, size: int) -> bytes:
        return self._cipher.decrypt(self._nonce(), self._file.read(size + TAG), None)

    def _nonce(self) -> bytes:
        self._number += 1
        return self._number.to_bytes(12)


def write(path: Path, key: bytes, fields: dict[str, Any]) -> None:
    arrays = {name: value for name, value in fields.items() if isinstance(value, np.ndarray)}
    scalars = {name: value for name, value in fields.items() if name not in arrays}
    head = json.dumps([scalars, {name: (array.dtype.str, array.size) for name, array in arrays.items()}]).encode()
    with replacing(path) as draft, draft.open("wb") as file:
        file.write(salt := os.urandom(SALT))
        blocks = _Blocks(file, key, salt)
        blocks.write(len(head).to_bytes(4))
        blocks.write(head)
        for array in arrays.values():
            raw = array.view(np.uint8)
            for at in range(0, len(raw), BLOCK):
                blocks.write(raw[at : at + BLOCK].tobytes())


def read(path: Path, key: bytes) -> dict[str, Any] | None:
    """None for a file that is missing, damaged or another store's."""
    try:
        with path.open("rb") as file:
            blocks = _Blocks(file, key, file.read(SALT))
            scalars, arrays = json.loads(blocks.read(int.from_bytes(blocks.read(4))))
            fields = dict(scalars)
            for name, (kind, size) in arrays.items():
                fields[name] = np.zeros(size, kind)
                raw = fields[name].view(np.uint8)
                for at in range(0, len(raw), BLOCK):
                    # Spare rows take no memory as long as nothing is written to them.
                    if (block := np.frombuffer(blocks.read(min(BLOCK, len(raw) - at)), np.uint8)).any():
                        raw[at : at + BLOCK] = block
            return fields
    except (OSError, InvalidTag):
        return None
