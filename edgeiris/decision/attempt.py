"""Whose iris is it? Pool frames and eyes, and stop as soon as the evidence is enough.

An enrolled iris's evidence is the chance that an impostor would reach its best score in all the comparisons
that the attempt may make. Only a user's two irises are independent, so only theirs are multiplied
(Fisher's method). Users share the false accept rate equally.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Literal

from edgeiris.decision.pacing import Pacer
from edgeiris.recognition.recognizer import Recognizer
from edgeiris.recognition.template import Template
from edgeiris_capture.frame import Eye

Irises = Mapping[Eye, Sequence[Template]]  # one user's enrolled views

STREAM_FRAMES = 48  # compared at most, both eyes together
_INTERVAL_NS = 120_000_000
_MOST_LEARNT_GAIN = 2.0  # in score, so that a view that was wrongly learnt lets nobody in by itself


class Attempt:
    def __init__(
        self,
        recognizer: Recognizer,
        users: Mapping[str, Irises],
        far: float,
        pushed_frames: int | None = None,
        learnt: Mapping[str, Irises] | None = None,
    ) -> None:
        self.recognizer, self.users, self._far, self._learnt = recognizer, users, far, learnt or {}
        self._allowed = pushed_frames or STREAM_FRAMES
        self._pacer = Pacer(0 if pushed_frames else _INTERVAL_NS)
        self._best = {user: dict.fromkeys(irises, 0.0) for user, irises in users.items()}
        self.matched: str | None = None
        self.impostor_chance = math.inf  # of coming this close to any of the users; never for apps

    @property
    def frames_compared(self) -> int:
        return self._pacer.taken.total()

    @property
    def finished(self) -> bool:
        return self.matched is not None or self.frames_compared >= self._allowed

    @property
    def outcome(self) -> Literal["accept", "reject", "retry"]:
        """What the answer is if the attempt ends now, liveness aside."""
        return "accept" if self.matched is not None else "reject" if self.frames_compared else "retry"

    def wants(self, eye: Eye, timestamp_ns: int) -> bool:
        """Whether such a frame is worth reading."""
        enrolled = any(views_for(irises, eye) for irises in self.users.values())
        return enrolled and not self.finished and self._pacer.is_due(eye, timestamp_ns)

    def compare(self, template: Template, eye: Eye, timestamp_ns: int) -> None:
        if not self.wants(eye, timestamp_ns):
            return
        self._pacer.take(eye, timestamp_ns)
        for user, best in self._best.items():
            for enrolled_eye, score in self.best_scores(user, template, eye).items():
                best[enrolled_eye] = max(best[enrolled_eye], score)
        chances = {user: self._impostor_chance(user) for user in self.users}
        likeliest = min(chances, key=chances.__getitem__)
        self.impostor_chance = chances[likeliest] * len(chances)
        if self.impostor_chance <= self._far:
            self.matched = likeliest

    def best_scores(self, user: str, template: Template, eye: Eye) -> dict[Eye, float]:
        """Against each of the user's irises that a frame of this eye could show."""
        best = {}
        for enrolled_eye, views in self.users[user].items():
            if _may_be_same(eye, enrolled_eye):
                scores = self.recognizer.compare_all([template], self._views(user, enrolled_eye))[0].tolist()
                best[enrolled_eye] = min(max(scores), max(scores[: len(views)]) + _MOST_LEARNT_GAIN)
        return best

    def _views(self, user: str, eye: Eye) -> list[Template]:
        """The enrolled ones, then the learnt."""
        return [*self.users[user][eye], *self._learnt.get(user, {}).get(eye, ())]

    def _impostor_chance(self, user: str) -> float:
        chances = [
            min(self.recognizer.thresholds.far_of(score) * self._allowed * len(self._views(user, eye)), 1.0)
            for eye, score in self._best[user].items()
        ]
        product = max(math.prod(chances), 1e-300)
        return product if len(chances) == 1 else product * (1 - math.log(product))


def views_for(irises: Irises, eye: Eye) -> list[Template]:
    """Those that a frame of this eye could show."""
    return [view for enrolled_eye, views in irises.items() if _may_be_same(eye, enrolled_eye) for view in views]


def best_score(recognizer: Recognizer, template: Template, views: Sequence[Template]) -> float:
    return float(recognizer.compare_all([template], views).max(initial=0.0))


def _may_be_same(eye: Eye, other: Eye) -> bool:
    return eye == other or "unknown" in (eye, other)
