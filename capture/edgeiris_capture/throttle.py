"""Let a source pass over frames without decoding them, while only a few a second are wanted."""

import threading

from edgeiris_capture.frame import Eye


class Throttle:
    """One thread sets the interval, and the source's thread asks."""

    def __init__(self, interval_ns: int = 0) -> None:
        self.interval_ns = interval_ns
        self._last: tuple[Eye, int] | None = None
        self._opened = threading.Event()

    def set(self, interval_ns: int) -> None:
        """0 admits every frame."""
        self.interval_ns = interval_ns
        (self._opened.clear if interval_ns else self._opened.set)()

    def admits(self, eye: Eye, timestamp_ns: int) -> bool:
        if self._last:
            # The same eye waits longer, so that two take turns.
            wait_ns = self.interval_ns * (1.4 if eye == self._last[0] != "unknown" else 1)
            if abs(timestamp_ns - self._last[1]) < wait_ns:
                return False
        self._last = eye, timestamp_ns
        return True

    def rest(self) -> None:
        """For an interval, or until every frame is wanted."""
        self._opened.wait(self.interval_ns / 1e9)
