"""Figures on the simulated headset: python -m benchmarks.simulated [--people N]"""

import json
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import takewhile

import numpy as np
import typer

from benchmarks.suite import TEST_SEED
from edgeiris import Reading, Recognizer
from edgeiris.decision.attempt import Attempt, Irises
from edgeiris.decision.enrolment import EnrolmentError, enrolled_irises
from edgeiris.decision.guide import Guide
from edgeiris.decision.streams import gather_views, run_attempt
from edgeiris.service.config import Config
from edgeiris_capture.frame import Frame
from edgeiris_capture.parallel import parallel_map
from edgeiris_capture.synthetic.simulator import Simulator

_WEARINGS = 10

_recognizer = cache(Recognizer)


def _read(frame: Frame) -> Reading:
    return _recognizer().read(frame.image)


def _enrol(wearer: Simulator) -> Irises:
    guide = Guide()

    def prompted() -> Iterator[Frame]:
        for frame in wearer.frames():
            wearer.show(guide.prompt)
            yield frame

    return enrolled_irises(_recognizer(), gather_views(prompted(), _read, guide))


def _attempt(wearer: Simulator, irises: Irises) -> tuple[str, int]:
    defaults = Config()
    attempt = Attempt(_recognizer(), {"owner": irises}, defaults.far)
    frames = takewhile(lambda frame: frame.timestamp_ns < defaults.timeout_ms * 10**6, wearer.frames())
    run_attempt(attempt, frames, _read)
    return attempt.outcome, attempt.frames_compared


def _person(subject: int) -> list[tuple[str, int]]:
    """Enrol once; then attempts at new wearings, with a wandering gaze."""
    wearer = Simulator(subject, TEST_SEED)
    try:
        irises = _enrol(wearer)
    except EnrolmentError as error:
        return [(error.code, 0)] * _WEARINGS
    return [_attempt(wearer, irises) for _ in range(_WEARINGS)]


def main(people: int = 40) -> None:
    results = [each for person in parallel_map(_person, range(1, people + 1), people, "people", 1) for each in person]
    frames = [count for outcome, count in results if outcome == "accept"]
    median, most = np.quantile(frames, (0.5, 0.95)).tolist()
    print(
        json.dumps({**Counter(outcome for outcome, _ in results), "frames_to_accept": {"median": median, "p95": most}})
    )


if __name__ == "__main__":
    typer.run(main)
