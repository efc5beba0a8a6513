"""Presence on simulated wearers, at five frames a second: python -m benchmarks.presence"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
import typer

from benchmarks.suite import TEST_SEED
from benchmarks.wearers import enrol, new_attempt, recognizer, verify
from edgeiris.decision.presence import INTERVAL_NS, Presence, Wearer
from edgeiris_capture.frame import Eye, Frame
from edgeiris_capture.parallel import parallel_map
from edgeiris_capture.synthetic.render import render
from edgeiris_capture.synthetic.scene import Scene
from edgeiris_capture.synthetic.simulator import Simulator
from edgeiris_capture.throttle import Throttle

_WEARINGS = 2
_FRAME_NS = 200_000_000

Ending = tuple[str, str, float]  # what happened, the first change that presence announced, and after how many seconds


def _few(scenes: Iterator[tuple[Eye, int, Scene]], openness: float = 1.0) -> Iterator[Frame]:
    throttle = Throttle(INTERVAL_NS)
    for eye, timestamp_ns, scene in scenes:
        if throttle.admits(eye, timestamp_ns):
            narrowed = replace(scene, pose=replace(scene.pose, openness=openness * scene.pose.openness))
            yield Frame(render(narrowed)[0], eye, timestamp_ns)


def _empty(frame: Frame, level: float, rng: np.random.Generator) -> Frame:
    """A room, out of focus and within the lens's vignette."""
    y, x = np.indices(frame.image.shape) / len(frame.image) - 0.5
    light = level * np.exp(-5 * (x * x + y * y) + rng.normal() * x + rng.normal() * y)
    return replace(frame, image=(light + rng.normal(4, 2, x.shape)).clip(0, 255).astype(np.uint8))


def _first_change(presence: Presence, frames: Iterable[Frame], seconds: float) -> tuple[str, float]:
    """The verified state began at 0, on a frame of the user."""
    for number, frame in enumerate(islice(frames, round(seconds * 1e9 / _FRAME_NS)), start=1):
        now_ns = number * _FRAME_NS
        if change := presence.tick(now_ns) or presence.see(frame, recognizer().read(frame.image), now_ns):
            return change, now_ns / 1e9
    return "none", 0.0


def _person(seed: int, subject: int) -> list[Ending]:
    wearer, rng, endings = Simulator(subject, seed), np.random.default_rng([seed, subject]), []
    irises = enrol(wearer)
    for wearing in range(_WEARINGS):
        scenes = wearer.scenes()
        ended = verify(new_attempt(irises), (Frame(render(scene)[0], eye, at) for eye, at, scene in scenes))
        faces = list(islice(_few(scenes), 4))
        stories = {
            "worn for 20 s": (_few(scenes), 20),
            "a squint of 4 s": (_few(scenes, rng.uniform(0.2, 0.6)), 4),
            "eyes shut for 2 s": (_few(scenes, 0), 2),
            "taken off in the dark": ((_empty(each, 0, rng) for each in 5 * faces), 4),
            "taken off in a lit room": ((_empty(each, rng.uniform(30, 200), rng) for each in 5 * faces), 4),
            "swapped with no gap": (_few(Simulator(30_000 + subject * _WEARINGS + wearing, seed).scenes()), 16),
        }
        for story, (frames, seconds) in stories.items():
            presence = Presence(recognizer())
            for face in faces:
                presence.see(face, recognizer().read(face.image), 0)
            granted = ended.accepted and presence.grant(Wearer.accepted_by(ended, "owner", ""), 0)
            endings.append((story, *(_first_change(presence, frames, seconds) if granted else ("never verified", 0.0))))
    return endings


def main(people: int = 20, seed: int = TEST_SEED) -> None:
    changes: dict[str, Counter[str]] = defaultdict(Counter)
    delays: dict[str, list[float]] = defaultdict(list)
    for endings in parallel_map(partial(_person, seed), range(1, people + 1), people, "people", 1):
        for story, change, seconds in endings:
            changes[story][change] += 1
            delays[story] += [seconds] * bool(seconds)
    for story, counts in changes.items():
        after = f"; after {np.median(delays[story]):.1f} s, {max(delays[story]):.1f} at most" if delays[story] else ""
        print(f"{story}: {json.dumps(counts)}{after}")


if __name__ == "__main__":
    typer.run(main)
