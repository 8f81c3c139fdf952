"""Lets background work give way to requests.

Python's locks aren't fair, and a busy thread keeps the interpreter from the others. So background work goes in short
steps, and before each it waits for the requests in hand.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# Under a load that never lets up, background work still takes a step this often.
LONGEST_WAIT = 0.1
_background = ContextVar("background", default=False)


@contextmanager
def in_background() -> Iterator[None]:
    """Nothing gives way to this work."""
    token = _background.set(True)
    try:
        yield
    finally:
        _background.reset(token)


class Pace:
    def __init__(self) -> None:
        self._in_hand = 0
        self._changed = threading.Condition()

    @contextmanager
    def serving(self) -> Iterator[None]:
        if _background.get():
            yield
            return
        with self._changed:
            self._in_hand += 1
        try:
            yield
        finally:
            with self._changed:
                self._in_hand -= 1
                if not self._in_hand:
                    self._changed.notify_all()

    def give_way(self) -> None:
        """Call it without the store's lock."""
        with self._changed:
            if self._in_hand:
                self._changed.wait(LONGEST_WAIT)
