"""One attempt to be let in: pool frames and eyes, and stop as soon as the evidence is enough.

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


class Attempt:
    def __init__(
        self, recognizer: Recognizer, users: Mapping[str, Irises], far: float, pushed_frames: int | None = None
    ) -> None:
        self._recognizer, self._users, self._far = recognizer, users, far
        self._allowed = pushed_frames or STREAM_FRAMES
        self._pacer = Pacer(0 if pushed_frames else _INTERVAL_NS)
        self._best = {user: dict.fromkeys(irises, 0.0) for user, irises in users.items()}
        self.accepted: str | None = None
        self.impostor_chance = math.inf  # of coming this close to any of the users; never for apps

    @property
    def frames_compared(self) -> int:
        return self._pacer.taken.total()

    @property
    def finished(self) -> bool:
        return self.accepted is not None or self.frames_compared >= self._allowed

    @property
    def outcome(self) -> Literal["accept", "reject", "retry"]:
        """What the answer is if the attempt ends now."""
        return "accept" if self.accepted is not None else "reject" if self.frames_compared else "retry"

    def wants(self, eye: Eye, timestamp_ns: int) -> bool:
        """Whether such a frame is worth reading."""
        enrolled = any(_may_be_same(eye, other) for irises in self._users.values() for other in irises)
        return enrolled and not self.finished and self._pacer.is_due(eye, timestamp_ns)

    def compare(self, template: Template, eye: Eye, timestamp_ns: int) -> None:
        if not self.wants(eye, timestamp_ns):
            return
        self._pacer.take(eye, timestamp_ns)
        for user, best in self._best.items():
            for enrolled_eye, score in self.best_scores(user, template, eye).items():
                best[enrolled_eye] = max(best[enrolled_eye], score)
        chances = {user: self._impostor_chance(user) for user in self._users}
        likeliest = min(chances, key=chances.__getitem__)
        self.impostor_chance = chances[likeliest] * len(chances)
        if self.impostor_chance <= self._far:
            self.accepted = likeliest

    def best_scores(self, user: str, template: Template, eye: Eye) -> dict[Eye, float]:
        """Against each of the user's irises that a frame of this eye could show."""
        return {
            enrolled_eye: float(self._recognizer.compare_all([template], views).max())
            for enrolled_eye, views in self._users[user].items()
            if _may_be_same(eye, enrolled_eye)
        }

    def _impostor_chance(self, user: str) -> float:
        chances = [
            min(self._recognizer.thresholds.far_of(score) * self._allowed * len(self._users[user][eye]), 1.0)
            for eye, score in self._best[user].items()
        ]
        product = max(math.prod(chances), 1e-300)
        return product if len(chances) == 1 else product * (1 - math.log(product))


def _may_be_same(eye: Eye, other: Eye) -> bool:
    return eye == other or "unknown" in (eye, other)
