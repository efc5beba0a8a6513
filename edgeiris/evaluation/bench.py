"""What a runtime costs on this device. Each is measured in a new process, so that its start is a cold one."""

import multiprocessing
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING

import psutil

from edgeiris_capture.arrays import Grey

if TYPE_CHECKING:
    from edgeiris.evaluation.timing import Clip, Stream, Timing
    from edgeiris.recognition.recognizer import Recognizer


@dataclass(frozen=True, slots=True)
class Workload:
    frames: Sequence[Grey]  # each is read on its own
    clip: "Clip"
    runs: int
    rate_hz: float
    seconds: float


@dataclass(frozen=True, slots=True)
class Cost:
    cold_ms: dict[str, float]  # each step of a start
    stages: dict[str, "Timing"]
    stream: "Stream"
    resident_mb: float  # without the frames


def measure(load: Callable[[], "Recognizer"], threads: int, workload: Workload) -> Cost:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        cold_ms, resident_mb = process.submit(_start, load, threads, workload.frames[0]).result()
        stages, stream = process.submit(_run, load, workload).result()
    return Cost(cold_ms, stages, stream, resident_mb)


def _start(load: Callable[[], "Recognizer"], threads: int, frame: Grey) -> tuple[dict[str, float], float]:
    started = time.perf_counter()
    import cv2

    from edgeiris.evaluation.timing import seconds_of

    cv2.setNumThreads(threads)
    recognizer = load()
    seconds = {"import_and_load": time.perf_counter() - started, "warm_up": seconds_of(recognizer.warm_up)}
    seconds["first_frame"] = seconds_of(recognizer.read, frame)
    resident_mb = round(psutil.Process().memory_info().rss / 2**20, 1)
    return {step: round(1000 * each, 2) for step, each in seconds.items()}, resident_mb


def _run(load: Callable[[], "Recognizer"], workload: Workload) -> tuple[dict[str, "Timing"], "Stream"]:
    from edgeiris.evaluation.timing import time_stages, time_stream

    recognizer = load()
    stages = time_stages(recognizer, workload.frames, workload.runs)
    return stages, time_stream(recognizer, workload.clip, workload.rate_hz, workload.seconds)
