"""Figures on the simulated headset: python -m benchmarks.simulated [--people N]"""

import json
from collections import Counter

import numpy as np
import typer

from benchmarks.suite import TEST_SEED
from benchmarks.wearers import enrol, new_attempt, verify
from edgeiris.decision.enrolment import EnrolmentError
from edgeiris_capture.parallel import parallel_map
from edgeiris_capture.synthetic.simulator import Simulator

_WEARINGS = 10


def _person(subject: int) -> list[tuple[str, int, int]]:
    """Enrol once; then attempts at new wearings, with a wandering gaze."""
    wearer = Simulator(subject, TEST_SEED)
    try:
        irises = enrol(wearer)
    except EnrolmentError as error:
        return [(error.code, 0, 0)] * _WEARINGS
    ends = (verify(new_attempt(irises), wearer.frames()) for _ in range(_WEARINGS))
    return [(each.reason or each.outcome, each.attempt.frames_compared, each.watched_ns // 10**6) for each in ends]


def main(people: int = 40) -> None:
    results = [each for person in parallel_map(_person, range(1, people + 1), people, "people", 1) for each in person]
    frames, watched = np.quantile([cost for outcome, *cost in results if outcome == "accept"], (0.5, 0.95), axis=0).T
    costs = {"frames_to_match_p50_p95": frames.tolist(), "ms_to_accept_p50_p95": watched.tolist()}
    print(json.dumps({**Counter(outcome for outcome, *_ in results), **costs}))


if __name__ == "__main__":
    typer.run(main)
