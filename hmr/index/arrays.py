"""Arrays indexed by passage key. Key 0 is never used, so it can stand for "none"."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Keys = NDArray[np.int64]
Mask = NDArray[np.bool_]
Array = NDArray[Any]


def grown(array: Array, size: int) -> Array:
    """The array with at least `size` rows, and some to spare so that growing stays rare."""
    if size <= len(array):
        return array
    larger = np.zeros((size + size // 4 + 64, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


def best(keys: Keys, scores: Array, count: int) -> Keys:
    """The `count` highest-scoring keys, in no order."""
    return keys if len(keys) <= count else keys[np.argpartition(scores, -count)[-count:]]
