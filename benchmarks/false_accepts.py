"""Whether the thresholds hold outside their calibration: python -m benchmarks.false_accepts WORK [--data DATA]"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import get_args

import numpy as np

from benchmarks.suite import TEST_SEED, Trial, real_trials, simulator_trials, unseen_trials
from edgeiris import Recognizer
from edgeiris.decision.attempt import STREAM_FRAMES, Attempt, Irises
from edgeiris.decision.enrolment import EnrolmentError, View, enrolled_irises, view_of
from edgeiris.evaluation.evaluate import Settings, evaluate
from edgeiris_capture.frame import BOTH_EYES, Frame
from edgeiris_capture.gaze import GAZE_POINTS
from edgeiris_capture.parallel import parallel_map, threaded_map
from edgeiris_capture.synthetic.render import render
from edgeiris_capture.synthetic.simulator import Shot
from tools.camera_sets import Alike, camera_set
from tools.command import run
from tools.scenes import shrunk

_USERS = 10
_ATTEMPT_FARS = (1e-2, 1e-3, 1e-4)
_recognizer = cache(Recognizer)


def _pair_rows(trials: Sequence[Trial], work: Path) -> Iterator[str]:
    yield "| Data | Genuine / impostor pairs | At 1e-3: FAR, FRR | At 1e-4: FAR, FRR |\n| --- | --- | --- | --- |"
    for trial in trials:
        protocol = trial.protocols[-1]
        result = evaluate(trial.dataset, Settings([protocol], max_pairs=trial.max_pairs, cache=work))
        pool, cells = result.pools[protocol], []
        genuine, impostors = result.table.of(pool.genuine), result.table.of(pool.impostors)
        impostors = impostors[np.isfinite(impostors)]
        for threshold in map(_recognizer().threshold, (1e-3, 1e-4)):
            passed = impostors >= threshold
            cells.append(f"{passed.mean():.1e} ({passed.sum()}), {np.mean(genuine < threshold):.1%}")
        yield f"| {trial.name} | {len(genuine):,} / {len(impostors):,} | {' | '.join(cells)} |"


def _usable_views(subject: int) -> list[View]:
    """As many frames as an attempt compares, of both eyes over the gaze grid."""
    rng, views = np.random.default_rng([TEST_SEED, subject]), list[View]()
    for index in range(3 * STREAM_FRAMES):
        gaze, eye = GAZE_POINTS[index // 2 % len(GAZE_POINTS)], BOTH_EYES[index % 2]
        image, _ = render(shrunk(Shot(TEST_SEED, subject, 1, gaze, int(rng.integers(1, 12)), index, eye).scene(), 80))
        views += filter(None, [view_of(Frame(image, eye, 0), _recognizer().read(image))])
        if len(views) == STREAM_FRAMES:
            break
    return views


def _enrolled(views: list[View]) -> Irises:
    try:
        return enrolled_irises(_recognizer(), views)
    except EnrolmentError:
        return {}


def _least_far(users: Mapping[str, Irises], stream: Sequence[View]) -> float:
    """The strictest setting that would have let this impostor in. The evidence only grows, so the end tells."""
    attempt = Attempt(_recognizer(), users, 0, STREAM_FRAMES)
    for view in stream:
        attempt.compare(view.template, view.eye, 0)
    return attempt.impostor_chance


def _attempt_rows(people: int) -> Iterator[str]:
    everybody = list(parallel_map(_usable_views, range(1001, 1001 + people), people, "people", 1))
    users = [(str(person), irises) for person, irises in enumerate(threaded_map(_enrolled, everybody)) if irises]
    devices = [dict(users[start : start + _USERS]) for start in range(0, len(users) - _USERS + 1, _USERS)]
    tries = [(device, views) for device in devices for who, views in enumerate(everybody) if str(who) not in device]
    chances = np.array(threaded_map(lambda each: _least_far(*each), tries))
    yield f"\n{len(users)} of {people} people enrolled, on {len(devices)} devices; {len(tries):,} impostor attempts"
    yield from (f"accepted at FAR {far:g}: {(chances <= far).sum()}" for far in _ATTEMPT_FARS)


def main(work: Path, data: Path | None = None, people: int = 150) -> None:
    trials = [*(real_trials(data, work, False) if data else ()), simulator_trials(work, False)[1], *unseen_trials(work)]
    for seed, alike in enumerate(get_args(Alike), start=TEST_SEED):
        dataset = camera_set(work / str(TEST_SEED) / alike, seed, 230, 2, alike)
        trials.append(Trial(f"alike by {alike}", dataset))
    for row in chain(_pair_rows(trials, work), _attempt_rows(people)):
        print(row, flush=True)


if __name__ == "__main__":
    run(main)
