"""The one interface that every source of frames has."""

from abc import ABC, abstractmethod
from collections.abc import Generator
from functools import cached_property
from typing import ClassVar

from edgeiris_capture.frame import Frame
from edgeiris_capture.gaze import Prompt
from edgeiris_capture.throttle import Throttle

Frames = Generator[Frame, None, None]

SILENCE_SECONDS = 2.0  # a live source that sends nothing for this long has failed


class Source(ABC):
    kind: ClassVar[str]  # goes into signed decisions
    live: ClassVar[bool] = False  # a live source does not wait for a slow reader
    timed = True  # its timestamps are measured, not assumed
    corrupt_frames = 0  # skipped so far

    @cached_property
    def throttle(self) -> Throttle:
        """Asked before a frame is decoded."""
        return Throttle()

    @abstractmethod
    def frames(self) -> Frames:
        """Open the source and stream it. Closing the generator releases it."""

    def warm_up(self) -> None:  # noqa: B027
        """Do now whatever would make the first frame late."""

    def show(self, prompt: Prompt) -> None:  # noqa: B027
        """The app is showing this. Only a simulated wearer needs telling."""
