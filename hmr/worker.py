"""A background thread that sleeps until it has work."""

import logging
import threading
from collections.abc import Callable

from hmr.errors import HMRError
from hmr.pace import in_background

log = logging.getLogger(__name__)

# Between two holds of the lock, or the thread that let it go would take it again before any other.
BREATH = 0.0003
# It doubles while the failure lasts.
FIRST_PAUSE, LONGEST_PAUSE = 1.0, 60.0


class Worker:
    """Calls `step` again and again. It returns the seconds to wait first, or None to wait for `wake`."""

    def __init__(self, name: str, step: Callable[[], float | None]) -> None:
        self._step = step
        self._woken = threading.Event()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def stop(self, patience: float = 10) -> None:
        self._stopping.set()
        self._woken.set()
        if self._thread.is_alive():
            self._thread.join(patience)

    @in_background()
    def _run(self) -> None:
        pause = FIRST_PAUSE
        while True:
            self._woken.clear()
            if self._stopping.is_set():
                return
            try:
                wait = self._step()
                (self._stopping if wait == BREATH else self._woken).wait(wait)
                pause = FIRST_PAUSE
                continue
            except (HMRError, OSError) as error:
                if pause == FIRST_PAUSE and not self._stopping.is_set():
                    log.warning("Background work (%s) will be tried again: %s", self._thread.name, error)
            except Exception:
                log.exception("Background work (%s) failed, and will be tried again.", self._thread.name)
            self._stopping.wait(pause)
            pause = min(2 * pause, LONGEST_PAUSE)
