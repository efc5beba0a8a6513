"""Why a replayed attempt ended as it did, in words."""

from collections import Counter
from collections.abc import Iterator

from edgeiris.decision.attempt import STREAM_FRAMES
from edgeiris.evaluation.replaying import Result, Step
from edgeiris.recognition.gate import ADVICE, Reason
from edgeiris.recognition.recognizer import Recognizer

_FLAWS = {
    "eyelid": "the lids hide much of the iris",
    "eyelash": "lashes hang over the iris",
    "dilation": "the pupil is very wide",
    "gaze": "the eye is turned far from the camera",
    "reflection": "glare covers the iris",
    "blur": "the picture is blurred",
}
_STRANGER_FAR = 1e-4
_NOTABLE = 0.25  # share of the frames


class Explanation:
    def __init__(self, recognizer: Recognizer) -> None:
        self._recognizer = recognizer
        self._frames, self._decided = 0, False  # until the decision
        self._refusals: Counter[Reason] = Counter()
        self._flaws: Counter[str] = Counter()
        self._best = self._best_compared = 0.0

    def add(self, step: Step) -> None:
        if step.role != "verify":
            return
        self._best = max(self._best, step.score or 0)
        if step.chance is not None:
            self._best_compared = max(self._best_compared, step.score or 0)
            self._flaws.update(step.reading.quality.degradations)
        if not self._decided:
            self._frames, self._decided = self._frames + 1, step.decides
            self._refusals.update(step.reading.quality.reasons[:1])

    def needed_score(self, result: Result, far: float) -> float:
        """About what one eye alone must reach."""
        views = max(Counter(view.eye for view in result.views).values(), default=1)
        return self._recognizer.threshold(far / STREAM_FRAMES / views)

    def causes(self, result: Result, far: float) -> Iterator[str]:
        needed = self.needed_score(result, far)
        if result.frames_compared:
            yield (
                f"The best of {result.frames_compared} compared frame(s) scored {self._best_compared:.1f}. "
                f"One eye alone needs about {needed:.1f}, and two that agree need less."
            )
        if result.outcome != "accept":
            yield from self._obstacles(result, needed)

    def _obstacles(self, result: Result, needed: float) -> Iterator[str]:
        if result.reason == "not_live":
            yield "The iris matched, but nothing in the eye moved against the rest, as in a still picture."
        elif result.reason:
            yield f"{result.reason[0].upper()}{result.reason[1:]}."
        elif self._best >= needed > self._best_compared:
            yield f"A frame that the attempt did not compare scores {self._best:.1f}, so another try may well succeed."
        elif result.frames_compared and self._best < self._recognizer.threshold(_STRANGER_FAR):
            yield "No frame scores above a stranger's. It may be another person, the other eye, or a turned camera."
        elif result.frames_compared:
            yield "The iris is like the enrolled one, but not enough. Enrolling at more gaze points and lights helps."
        elif self._frames > self._refusals.total():
            yield "The usable frames are of an eye that is not enrolled."
        for reason, count in self._refusals.most_common():
            if count >= _NOTABLE * self._frames or not result.frames_compared:
                yield f"The gate refused {count:,} of {self._frames:,} frames as {reason}. {ADVICE[reason]}"
        for flaw, count in self._flaws.most_common():
            if count >= _NOTABLE * result.frames_compared:
                yield f"In {count} of the compared frames, {_FLAWS[flaw]}."
