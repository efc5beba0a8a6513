"""The one thread that owns the cameras and the store. It takes jobs in turn, administration first."""

import itertools
import logging
import queue
import threading
import time
import traceback

from edgeiris.service.job import Answer, Job
from edgeiris.service.operations import ENROLMENT_SECONDS, IDLE_SECONDS, Operations
from edgeiris.service.protocol import AppRequest, Error, ServiceError, op_of

_log = logging.getLogger(__name__)
_STUCK_SECONDS = 2 * ENROLMENT_SECONDS
_STOP_SECONDS = 10


class Worker:
    def __init__(self, operations: Operations) -> None:
        self._operations = operations
        self._queue: queue.PriorityQueue[tuple[int, int, Job | None]] = queue.PriorityQueue()
        self._arrivals = itertools.count()
        self._last_turn = time.monotonic()
        self._thread = threading.Thread(target=self._run, name="worker", daemon=True)
        self._thread.start()

    @property
    def healthy(self) -> bool:
        return self._thread.is_alive() and time.monotonic() - self._last_turn < _STUCK_SECONDS

    def submit(self, job: Job) -> None:
        self._queue.put((isinstance(job.request, AppRequest), next(self._arrivals), job))

    def stop(self) -> None:
        """After the jobs that are queued, which the caller has cancelled."""
        self._operations.interrupt()
        self._queue.put((2, next(self._arrivals), None))
        self._thread.join(_STOP_SECONDS)

    def _run(self) -> None:
        tidy_at = 0.0
        while True:
            self._last_turn = time.monotonic()
            if self._last_turn >= tidy_at:  # Even under a flood of requests, or presence would go blind.
                tidy_at = self._tidy() + time.monotonic()
            try:
                job = self._queue.get(timeout=max(tidy_at - time.monotonic(), 0))[2]
            except queue.Empty:
                continue
            if job is None:
                return
            job.report(job, self._answer(job))
            del job  # Pushed frames must not linger while the daemon idles.

    def _tidy(self) -> float:
        try:
            return self._operations.tidy()
        except Exception as error:
            _log.error("background work failed: %s", _described(error))
            return IDLE_SECONDS

    def _answer(self, job: Job) -> Answer:
        try:
            return self._operations.run(job)
        except ServiceError as error:
            _log.warning("%s failed: %s", op_of(job.request), error.code)
            return Error(error.code, error.message), []
        except Exception as error:  # Whatever it was, the answer is not "accept", and the daemon goes on.
            _log.error("a request failed: %s", _described(error))
            return Error("internal", "the daemon failed; see its log"), []


def _described(error: Exception) -> str:
    """An unforeseen error's message might quote pixels or templates, so only its place is logged."""
    if isinstance(error, ServiceError):
        return error.message
    return f"{type(error).__name__} at\n{''.join(traceback.format_tb(error.__traceback__))}"
