"""Runs all background work, and sets aside what fails.

What there is to do is kept in the store, so a job takes up after a restart where it left off.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from hmr.errors import DiskFull, HMRError, TextRefused, Unavailable

log = logging.getLogger(__name__)

# Under a load that never lets up, background work still takes a step this often.
LONGEST_WAIT = 0.1
# The first and the longest pause, in seconds. It doubles with each failure.
JOB_PAUSES = (1.0, 60.0)
ITEM_PAUSES = (30.0, 3600.0)
STOP_SECONDS = 2

# Does a little work. Returns the seconds to wait before it is called again, or None to wait for `wake`.
Step = Callable[[], float | None]


class Failure(NamedTuple):
    job: str
    memory: int | None
    """None if the whole job failed."""
    problem: str
    attempts: int
    retry_at: float
    """By `time.monotonic`."""


class Runner:
    """Each job has a thread, since one may wait minutes for a model."""

    def __init__(self) -> None:
        self._woken: dict[str, threading.Event] = {}
        self._threads: list[threading.Thread] = []
        self._stopping = threading.Event()
        self._failures: dict[tuple[str, int | None], Failure] = {}
        self._requests = 0
        self._served = threading.Condition()
        self._this_thread = threading.local()

    def start(self, steps: Mapping[str, Step]) -> None:
        self._woken = {job: threading.Event() for job in steps}
        self._threads = [
            threading.Thread(target=self._run, args=job, name=job[0], daemon=True) for job in steps.items()
        ]
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        """It doesn't wait for a job that is loading or asking a model: that holds nothing worth waiting for."""
        self._stopping.set()
        self.wake(*self._woken)
        deadline = time.monotonic() + STOP_SECONDS
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))

    def wake(self, *jobs: str) -> None:
        for job in self._woken.keys() & jobs:
            self._woken[job].set()

    @contextmanager
    def serving(self) -> Iterator[None]:
        """Marks a request that background work should give way to."""
        self._this_thread.serving = True
        with self._served:
            self._requests += 1
        try:
            yield
        finally:
            self._this_thread.serving = False
            with self._served:
                self._requests -= 1
                if not self._requests:
                    self._served.notify_all()

    def give_way(self) -> None:
        """Waits for the requests in hand, because a busy thread keeps the interpreter from them. Hold no lock."""
        with self._served:
            if self._requests and not getattr(self._this_thread, "serving", False):
                self._served.wait(LONGEST_WAIT)

    def attempt(self, job: str, items: Mapping[int, int], work: Callable[[list[int]], object]) -> None:
        """Does `work` on the items, halving a lot that fails until the culprits are set aside.

        `items` gives each item's memory. A fault of the disk or of a model's server fails the whole job instead.
        """
        lots = [list(items)]
        while lots:
            lot = lots.pop()
            try:
                work(lot)
            except Exception as error:
                if isinstance(error, Unavailable | DiskFull | OSError) and not isinstance(error, TextRefused):
                    raise
                if len(lot) > 1:
                    lots += [lot[len(lot) // 2 :], lot[: len(lot) // 2]]
                else:
                    self._note_failure(job, lot[0], items[lot[0]], error)
            else:
                for item in lot:
                    self._failures.pop((job, item), None)

    def set_aside(self, job: str) -> set[int]:
        """The items that are not yet due to be tried again."""
        now = time.monotonic()
        return {item for item, failure in self._items_of(job).items() if failure.retry_at > now}

    def rest(self, job: str, set_aside: set[int]) -> float | None:
        """What a step returns when nothing is left but `set_aside`. Other failed items are gone, and are forgotten."""
        failed = self._items_of(job)
        for item in failed.keys() - set_aside:
            del self._failures[job, item]
        return min((max(0, failed[item].retry_at - time.monotonic()) for item in set_aside), default=None)

    def failures(self) -> list[Failure]:
        return list(self._failures.values())

    def _items_of(self, job: str) -> dict[int, Failure]:
        return {item: failure for (its_job, item), failure in self._failures.copy().items() if item and its_job == job}

    def _run(self, job: str, step: Step) -> None:
        while True:
            self._woken[job].clear()
            self.give_way()
            if self._stopping.is_set():
                return
            try:
                wait = step()
            except Exception as error:  # noqa: BLE001  It is logged and reported, and the job is tried again.
                if not self._stopping.is_set():
                    self._stopping.wait(self._note_failure(job, None, None, error))
            else:
                self._failures.pop((job, None), None)
                self._woken[job].wait(wait)

    def _note_failure(self, job: str, item: int | None, memory: int | None, error: Exception) -> float:
        """Returns the seconds until the next try."""
        attempts = earlier.attempts + 1 if (earlier := self._failures.get((job, item))) else 1
        expected = isinstance(error, HMRError | OSError)
        # The message of an unexpected error may quote a memory.
        problem = str(error) if expected else f"It failed with {type(error).__name__}. See the daemon's log."
        if attempts == 1 and expected:
            log.warning("Background work (%s) will be tried again: %s", job, problem)
        elif attempts == 1:
            log.error("Background work (%s) failed, and will be tried again.", job, exc_info=error)
        first, longest = ITEM_PAUSES if item else JOB_PAUSES
        pause: float = min(first * 2 ** min(attempts - 1, 10), longest)
        self._failures[job, item] = Failure(job, memory, problem, attempts, time.monotonic() + pause)
        return pause
