"""What an enrolment learns from its owner, from impostors and from morphs: python -m benchmarks.adaptation"""

import json
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
import typer

from benchmarks.suite import TEST_SEED
from benchmarks.wearers import challenge, enrol, new_attempt, recognizer
from edgeiris import Template
from edgeiris.decision.adaptation import lacking_views, newest
from edgeiris.decision.attempt import Irises
from edgeiris.decision.enrolment import irises_of
from edgeiris_capture.frame import Eye
from edgeiris_capture.parallel import parallel_map
from edgeiris_capture.synthetic.behaviour import put_on_headset
from edgeiris_capture.synthetic.scene import Scene
from edgeiris_capture.synthetic.simulator import Simulator
from edgeiris_capture.synthetic.texture import IrisTexture

_WEARINGS, _GLANCES, _IMPOSTORS = 6, 60, 15
_MORPH_SHARES = np.linspace(0.1, 1, 10).round(1).tolist()


class Morph(Simulator):
    """A living eye that follows every prompt, with a pattern between the owner's and an impostor's."""

    def __init__(self, subject: int, seed: int, wearing: int, impostor: int, share: float) -> None:
        super().__init__(subject, seed, wearing)
        own, other = (put_on_headset(seed, each, 1).anatomy for each in (subject, impostor))
        self._textures = {eye: _blended(own[eye].texture, other[eye].texture, share) for eye in own}

    def scenes(self) -> Iterator[tuple[Eye, int, Scene]]:
        for eye, timestamp_ns, scene in super().scenes():
            yield eye, timestamp_ns, replace(scene, anatomy=replace(scene.anatomy, texture=self._textures[eye]))


def _blended(a: IrisTexture, b: IrisTexture, share: float) -> IrisTexture:
    return IrisTexture(a.albedo + share * (b.albedo - a.albedo), a.relief_mm + share * (b.relief_mm - a.relief_mm))


class Learner:
    """An enrolment that adapts as the daemon's does."""

    def __init__(self, irises: Irises, seed: str) -> None:
        self.irises, self._items, self._rng = irises, list[tuple[Eye, Template]](), random.Random(seed)

    @property
    def learnt(self) -> Irises:
        return irises_of(self._items)

    def meet(self, wearer: Simulator, who: str) -> Counter[str]:
        ended = challenge(new_attempt(self.irises, self.learnt), wearer.frames(), wearer.show, self._rng)
        views = lacking_views(ended, self.learnt)
        self._items = newest([*self._items, *((view.eye, view.template) for view in views)])
        return Counter({f"{who}: attempts": 1, f"{who}: accepted": bool(ended.accepted), f"{who}: learnt": len(views)})


def _glances(wearer: Simulator, learner: Learner, who: str, count: int) -> Counter[str]:
    """One frame of each eye at a new wearing, against the enrolment without what it learnt and with it."""
    counts = Counter({f"{who}: glances": count})
    for _ in range(count):
        seen = [(recognizer().read(frame.image).template, frame.eye) for frame in islice(wearer.frames(), 2)]
        for when, learnt in (("before", None), ("after", learner.learnt)):
            attempt = new_attempt(learner.irises, learnt)
            for template, eye in seen:
                if template:
                    attempt.compare(template, eye, 0)
            counts[f"{who}: matched {when}"] += bool(attempt.matched)
    return counts


def _person(seed: int, subject: int) -> Counter[str]:
    owner, counts, impostor = Simulator(subject, seed), Counter[str](), 20_000 + subject * _IMPOSTORS
    learner = Learner(enrol(owner), f"{seed} {subject}")
    for _ in range(_WEARINGS):
        counts.update(learner.meet(owner, "owner"))
    counts.update(_glances(owner, learner, "owner", _GLANCES))
    for number in range(_IMPOSTORS):
        counts.update(learner.meet(Simulator(impostor + number, seed), "impostor"))
    for wearing, share in enumerate(_MORPH_SHARES, start=100):
        counts.update(learner.meet(Morph(subject, seed, wearing, impostor, share), f"morph {share}"))
    counts.update(_glances(Simulator(impostor, seed), learner, "the morphs' impostor", _GLANCES // 4))
    return counts


def main(people: int = 20, seed: int = TEST_SEED) -> None:
    total = Counter[str]()
    for counts in parallel_map(partial(_person, seed), range(1, people + 1), people, "people", 1):
        total.update(counts)
    print(json.dumps({name: int(count) for name, count in total.items()}, indent=1))


if __name__ == "__main__":
    typer.run(main)
