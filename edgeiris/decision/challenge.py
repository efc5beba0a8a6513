"""The liveness challenge: lead the eye through targets that nobody can foresee, and brighten the screen on the way."""

import random
from collections.abc import Sequence

from edgeiris.decision.response import Step, gaze_follows, has_arrived, pupil_answers
from edgeiris.decision.witness import Sighting
from edgeiris_capture.gaze import Prompt

USUAL_STEPS, MOST_STEPS = 5, 7  # The last two are a second chance, in which one target may be missed.
_FIELD_DEGREES = (14.0, 10.0)
_JUMP_DEGREES = (10.0, 20.0)
_LEAST_APART_DEGREES = 5.0
_DIM, _BRIGHTENING = (0.02, 0.1), (0.35, 0.45)
_BRIGHTER_STEPS = (2, 3)  # The pupil has had time to widen. It never gets darker again, so nothing flashes.
_MOST_UNANSWERED = 2
_ANSWER_NS = 1_000_000_000
_SHOWING_NS = 2_000_000_000


class Challenge:
    def __init__(self, rng: random.Random | None = None) -> None:
        self._prompts = _draw_prompts(rng or random.SystemRandom())
        self._steps: list[Step] = []  # those that have been shown
        self.number = 0  # of the step that the app is to show
        self._asked_ns: int | None = None
        self._unanswered = 0
        self.finished = self.not_shown = False
        self.passed: list[str] = []  # "gaze" and "pupil"

    @property
    def prompt(self) -> Prompt:
        return self._prompts[self.number]

    @property
    def begun(self) -> bool:
        return bool(self._steps)

    @property
    def waits_for_app(self) -> bool:
        return len(self._steps) == self.number

    def shown(self, timestamp_ns: int) -> None:
        if self.waits_for_app:
            self._steps.append(Step(self.prompt, timestamp_ns))

    def advance(self, now_ns: int, sightings: Sequence[Sighting], users: Sequence[Sighting]) -> None:
        """Any eye sets the pace, since the user may not be known yet. Only the user's is judged."""
        if self._asked_ns is None:
            self._asked_ns = now_ns
        if self.waits_for_app:
            self.finished = self.not_shown = now_ns - self._asked_ns > _SHOWING_NS
        elif has_arrived(self._steps, sightings):
            self._end_step(now_ns, users)
        elif now_ns - self._steps[-1].shown_ns >= _ANSWER_NS:
            self._unanswered += 1
            self._end_step(now_ns, users)

    def _end_step(self, now_ns: int, users: Sequence[Sighting]) -> None:
        done = len(self._steps)
        if done in (USUAL_STEPS, MOST_STEPS):
            for eye in {sighting.view.eye for sighting in users}:
                own = [sighting for sighting in users if sighting.view.eye == eye]
                checks = {
                    "gaze": gaze_follows(self._steps, own, done == MOST_STEPS),
                    "pupil": pupil_answers(self._steps, own),
                }
                self.passed = max(self.passed, [name for name, holds in checks.items() if holds], key=len)
        self.finished = len(self.passed) == 2 or done == MOST_STEPS or self._unanswered > _MOST_UNANSWERED
        if not self.finished:
            self.number, self._asked_ns = done, now_ns


def _draw_prompts(rng: random.Random) -> list[Prompt]:
    targets: list[complex] = []
    while len(targets) < MOST_STEPS:
        target = complex(*(round(rng.uniform(-reach, reach), 1) for reach in _FIELD_DEGREES))
        apart = all(abs(target - other) >= _LEAST_APART_DEGREES for other in targets)
        if not targets or (apart and _JUMP_DEGREES[0] <= abs(target - targets[-1]) <= _JUMP_DEGREES[1]):
            targets.append(target)
    brightness, prompts = rng.uniform(*_DIM), []
    for number, target in enumerate(targets):
        brightness += rng.uniform(*_BRIGHTENING) * (number in _BRIGHTER_STEPS)
        prompts.append(Prompt(0, target.real, target.imag, round(brightness, 2)))
    return prompts
