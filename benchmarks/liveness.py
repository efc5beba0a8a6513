"""Live owners and simulated spoofs against the liveness checks: python -m benchmarks.liveness [--data DATA]"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
import typer

from benchmarks.spoofs import INTERVAL_NS, Print, Splice
from benchmarks.suite import TEST_SEED
from benchmarks.wearers import challenge, enrol, new_attempt, recognizer, verify
from edgeiris.decision.attempt import Irises
from edgeiris.decision.enrolment import MOST_VIEWS, EnrolmentError, irises_of
from edgeiris.decision.streams import gather_views
from edgeiris.decision.verification import Verification
from edgeiris_capture.frame import Frame
from edgeiris_capture.parallel import parallel_map
from edgeiris_capture.replay import Replay
from edgeiris_capture.synthetic.simulator import Simulator

_WEARINGS = 10
_STARTS_A_CLIP = 20

Row = tuple[str, list[str], float]  # who, what passed, and seconds


def _row(who: str, ended: Verification) -> Row:
    passed = ["match"] * bool(ended.attempt.matched) + ended.checks + ["accepted"] * bool(ended.accepted)
    return who, passed, ended.watched_ns / 1e9


def filmed(frames: Iterable[Frame], video: list[Frame]) -> Iterator[Frame]:
    for frame in frames:
        video.append(frame)
        yield frame


def looped(video: list[Frame]) -> Iterator[Frame]:
    length_ns = video[-1].timestamp_ns + INTERVAL_NS
    for turn in count():
        yield from (replace(frame, timestamp_ns=turn * length_ns + frame.timestamp_ns) for frame in video)


def _wearing(wearer: Simulator, irises: Irises, seed: int, number: int) -> Iterator[Row]:
    """The owner answers a challenge. The spoofs are made from the film of it."""
    rng, video = random.Random(f"{seed} {number}"), list[Frame]()
    owner = challenge(new_attempt(irises), filmed(wearer.frames(), video), wearer.show, rng)
    yield _row("live owner", owner)
    yield _row("replay of an earlier challenge", challenge(new_attempt(irises), looped(video), lambda _: None, rng))
    best = owner.witness.anchors.get("left")
    photo = next(frame for frame in video if not best or frame.timestamp_ns == best.timestamp_ns)
    size, printed = rng.uniform(0.1, 1), partial(Print, photo.image, number)
    spoofs = {
        "still": printed(),
        "shaken print": printed(shake=0.03 * size),
        "tilted print": printed(shake=0.003, tilt=0.04 * size),
        "impostor spliced with a still": Splice(printed(), Simulator(10_000 + number, seed), Splice.WAYS[number % 3]),
    }
    for who, spoof in spoofs.items():
        yield _row(who, challenge(new_attempt(irises), spoof.frames(), spoof.show, rng))
    alone = list(spoofs.values())[number % 3]
    yield _row("still or print, with no challenge", verify(new_attempt(irises), alone.frames()))


def _person(seed: int, subject: int) -> list[Row]:
    wearer = Simulator(subject, seed)
    try:
        irises = enrol(wearer)
    except EnrolmentError:
        return [("live owner", [], 0.0)] * _WEARINGS
    return [row for each in range(_WEARINGS) for row in _wearing(wearer, irises, seed, subject * _WEARINGS + each)]


def textured_clips(data: Path) -> list[Path]:
    paths = (path for name in ("meye", "deepvog", "eyeloop") for path in sorted((data / "clips" / name).iterdir()))
    return [path for path in paths if path.suffix in (".mp4", ".avi")]


def clip_rows(clip: Path, starts: int = _STARTS_A_CLIP) -> list[Row]:
    """The passive check from evenly spread moments, and on a print of each. The clip itself is enrolled."""
    frames, rows = list(Replay(clip, paced=False).frames()), []
    views = gather_views(frames[:: len(frames) // 30], lambda frame: recognizer().read(frame.image), None)
    irises = irises_of((view.eye, view.template) for view in views[:: len(views) // MOST_VIEWS + 1])
    for start in np.linspace(0, 0.8 * len(frames), starts, dtype=int).tolist():
        first = frames[start]
        rest = (replace(each, timestamp_ns=each.timestamp_ns - first.timestamp_ns) for each in frames[start:])
        moved = Print(first.image, start, shake=0.01, tilt=0.01).frames()
        for who, shown in ((f"real clip, {clip.parent.name}", rest), ("print of a real frame", moved)):
            rows.append(_row(who, verify(new_attempt(irises), shown)))
    return rows


def main(data: Path | None = None, people: int = 30, seed: int = TEST_SEED) -> None:
    everybody = parallel_map(partial(_person, seed), range(1, people + 1), people, "people", 1)
    rows = [row for each in (*everybody, *map(clip_rows, textured_clips(data) if data else ())) for row in each]
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for who, passed, _ in rows:
        counts[who].update(["attempts", *passed])
    columns = ("attempts", "match", "passive", "gaze", "pupil", "accepted")
    print(f"| Who | {' | '.join(columns)} | seconds to accept, p50 and p95 |")
    for who, each in counts.items():
        seconds = [taken for name, passed, taken in rows if name == who and "accepted" in passed]
        spread = np.quantile(seconds, (0.5, 0.95)).round(2).tolist() if seconds else ""
        print(f"| {who} | {' | '.join(str(each[column]) for column in columns)} | {spread} |")


if __name__ == "__main__":
    typer.run(main)
