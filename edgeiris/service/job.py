"""A request on its way through the worker."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from edgeiris.service.protocol import Enroll, Identify, Progress, Remove, Reply, Reset, Unlock, Verify
from edgeiris_capture.arrays import Grey
from edgeiris_capture.frame import Eye

JobRequest = Verify | Identify | Enroll | Remove | Unlock | Reset
Answer = tuple[Reply, list[bytes]]  # a last reply, and the parts that follow it


@dataclass(slots=True, eq=False)
class Job:
    request: JobRequest
    pushed: list[tuple[Eye, Grey]]
    report: Callable[["Job", Progress | Answer], None]
    cancelled: threading.Event = field(default_factory=threading.Event)
    shown_step: int | None = None  # the last that the app has reported
