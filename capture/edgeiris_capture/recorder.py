"""Record a wearer through the grid of gaze points and brightness levels, as a labelled data set."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from edgeiris_capture.dataset import MANIFEST, Sample, grid_name
from edgeiris_capture.errors import InputError
from edgeiris_capture.frame import Eye, Frame
from edgeiris_capture.gaze import BRIGHTNESS_LEVELS, GAZE_POINTS, Prompt
from edgeiris_capture.images import encode_png
from edgeiris_capture.private import create_private

_COLUMNS = ("subject", "eye", "gaze", "brightness", "index", "wearing", "timestamp_ns")
_HEADER = ",".join(("path", *_COLUMNS))
_LOOK_NS, _LIGHT_NS = 700_000_000, 400_000_000  # for the eye to settle on a new point, and to a new level
_APART_NS = 40_000_000
_PATIENCE_NS = 2_000_000_000  # for a camera that is slower than the other


@dataclass(frozen=True, slots=True)
class Plan:
    subject: str
    gaze: Sequence[int] = GAZE_POINTS
    brightness: Sequence[int] = BRIGHTNESS_LEVELS
    frames: int = 5  # of each eye, at each point and level
    eye: Eye | None = None  # the only one to keep, and that of a camera which does not say

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w[\w-]{0,63}", self.subject):
            raise InputError("a subject's name is 1 to 64 letters, digits, hyphens or underscores")
        if not (set(self.gaze) <= set(GAZE_POINTS) and set(self.brightness) <= set(BRIGHTNESS_LEVELS)):
            raise InputError("gaze points lie between 1 and 9, and brightness levels between 1 and 11")

    @property
    def prompts(self) -> list[Prompt]:
        """The light goes up at one point and down at the next, so that it never jumps."""
        return [
            Prompt.at(point, level)
            for number, point in enumerate(self.gaze)
            for level in self.brightness[:: -1 if number % 2 else 1]
        ]


Show = Callable[[Prompt, float], None]  # and the progress


def wearings_of(folder: Path, subject: str) -> int:
    """The number of the last one that the folder holds."""
    names = (re.match(r"w(\d+)_g", path.name) for path in (folder / subject).glob("?/*.png"))
    return max((int(name[1]) for name in names if name), default=0)


def record_wearing(folder: Path, plan: Plan, frames: Iterable[Frame], show: Show) -> list[Sample]:
    """Adds the subject's next wearing to the folder. One that is cut short leaves nothing behind."""
    manifest = folder / MANIFEST
    folder.mkdir(0o700, parents=True, exist_ok=True)
    listed = manifest.read_text("utf-8", "replace").splitlines() if manifest.is_file() else []
    if listed[:1] != [_HEADER] and any(folder.iterdir()):
        raise InputError(f"{folder} holds other files than a recording's, or a manifest with other columns")
    wearing, samples = wearings_of(folder, plan.subject) + 1, []
    try:
        for sample, frame in _labelled(plan, wearing, iter(frames), show):
            (folder / sample.name).parent.mkdir(parents=True, exist_ok=True)
            samples.append(sample)
            with create_private(folder / sample.name) as file:
                file.write(encode_png(frame.image))
        with manifest.open("a", newline="", encoding="utf-8") as table:
            table.write("" if listed else f"{_HEADER}\n")
            rows = ([each.name, *(getattr(each, column) for column in _COLUMNS)] for each in samples)
            csv.writer(table, lineterminator="\n").writerows(rows)
    except BaseException:
        for sample in samples:
            (folder / sample.name).unlink(missing_ok=True)
        for emptied in (*{(folder / sample.name).parent for sample in samples}, folder / plan.subject):
            with suppress(OSError):
                emptied.rmdir()
        raise
    return samples


def _labelled(plan: Plan, wearing: int, frames: Iterator[Frame], show: Show) -> Iterator[tuple[Sample, Frame]]:
    """Blinks and blurred frames are kept, since an honest error rate counts them."""
    prompts, point, last_ns = plan.prompts, None, dict[Eye, int]()
    wanted = _of_known_eyes(frames, plan.eye)
    started_ns = now_ns = _next(wanted).timestamp_ns
    for number, prompt in enumerate(prompts):
        show(prompt, number / len(prompts))
        settled_ns, point, kept = (
            now_ns + (_LIGHT_NS if prompt.point == point else _LOOK_NS),
            prompt.point,
            Counter[Eye](),
        )
        while not kept or (min(kept[eye] for eye in last_ns) < plan.frames and now_ns < settled_ns + _PATIENCE_NS):
            frame = _next(wanted)
            eye, now_ns = frame.eye, frame.timestamp_ns
            due_ns = max(settled_ns, last_ns.setdefault(eye, now_ns) + _APART_NS)
            if now_ns >= due_ns and kept[eye] < plan.frames:
                kept[eye], last_ns[eye] = kept[eye] + 1, now_ns
                labels = (plan.subject, eye, prompt.point, prompt.level, kept[eye], wearing)
                yield Sample(grid_name(*labels), *labels, now_ns - started_ns), frame


def _of_known_eyes(frames: Iterator[Frame], only: Eye | None) -> Iterator[Frame]:
    others_since_ns = None
    for frame in frames:
        if frame.eye == "unknown" and not only:
            raise InputError("the source does not say which eye it sees: give --eye, or [left] and [right] in --config")
        if not only or frame.eye in (only, "unknown"):
            others_since_ns = None
            yield Frame(frame.image, only or frame.eye, frame.timestamp_ns)
        elif frame.timestamp_ns - (others_since_ns := others_since_ns or frame.timestamp_ns) > _PATIENCE_NS:
            raise InputError(f"the source does not show the {only} eye")


def _next(frames: Iterator[Frame]) -> Frame:
    if (frame := next(frames, None)) is None:
        raise InputError("the source ended before the run did")
    return frame
