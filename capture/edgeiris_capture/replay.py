"""Play back a folder of images, one image, or a video."""

import time
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import count, groupby
from pathlib import Path

from edgeiris_capture.dataset import Dataset, Sample, load_recording
from edgeiris_capture.errors import InputError
from edgeiris_capture.frame import Frame
from edgeiris_capture.images import IMAGE_SUFFIXES, read_image, to_grey
from edgeiris_capture.source import Frames, Source

_ASSUMED_INTERVAL_NS = 1_000_000_000 // 30  # where a recording has no timestamps


@dataclass(frozen=True, slots=True)
class Selection:
    """Which labels to keep. None keeps all."""

    gaze: Collection[int] | None = None
    brightness: Collection[int] | None = None

    def of(self, samples: list[Sample]) -> list[Sample]:
        for label in ("gaze", "brightness"):
            if (wanted := getattr(self, label)) is not None:
                if all(getattr(sample, label) is None for sample in samples):
                    raise InputError(f"the recording has no {label} labels to choose by")
                samples = [sample for sample in samples if getattr(sample, label) in wanted]
                if not samples:
                    raise InputError(f"the recording has no frames at the chosen {label}")
        return samples


_EVERYTHING = Selection()


class Replay(Source):
    """Starts from the beginning each time that it is opened, and drops no frame."""

    kind = "replay"

    def __init__(self, path: Path, paced: bool = True, selection: Selection = _EVERYTHING) -> None:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
        self._path, self._paced, self._selection = path, paced, selection
        self._is_video = not path.is_dir() and path.suffix.lower() not in IMAGE_SUFFIXES
        self.timed = self._is_video

    def frames(self) -> Frames:
        for _, frame in self.labelled_frames():
            yield frame

    def labelled_frames(self) -> Iterator[tuple[Sample, Frame]]:
        """A frame of a video is named by its number."""
        started, recording = time.monotonic_ns(), self._recording()
        for sample, frame in self._video() if self._is_video else self._images(recording):
            if self._paced:
                time.sleep(max(started + frame.timestamp_ns - time.monotonic_ns(), 0) / 1e9)
            yield sample, frame

    def count(self) -> int:
        return sum(1 for _ in self._video()) if self._is_video else len(self._recording().samples)

    def _recording(self) -> Dataset:
        path = self._path
        recording = load_recording(path) if path.is_dir() else Dataset(path.parent, [Sample(path.name)])
        return Dataset(recording.root, self._selection.of(recording.samples))

    def _images(self, recording: Dataset) -> Iterator[tuple[Sample, Frame]]:
        samples, failures = recording.samples, []
        for timestamp, sample in _timeline(samples):
            if not self.throttle.admits(sample.eye, timestamp):
                continue
            try:
                image = read_image(recording.root / sample.name)
            except InputError as error:
                self.corrupt_frames += 1
                failures.append(error)
            else:
                yield sample, Frame(image, sample.eye, timestamp)
        if len(failures) == len(samples):
            raise failures[0]

    def _video(self) -> Iterator[tuple[Sample, Frame]]:
        import cv2  # A client that reads only images starts without it.

        with self._path.open("rb") as file:  # OpenCV crashes on names that are not UTF-8.
            video = cv2.VideoCapture(file, cv2.CAP_FFMPEG, [])  # type: ignore[call-overload]
            try:
                for number in count():
                    if not video.grab():
                        break
                    timestamp = int(video.get(cv2.CAP_PROP_POS_MSEC) * 1e6)
                    if self.throttle.admits("unknown", timestamp):
                        yield Sample(str(number)), Frame(to_grey(video.retrieve()[1]), "unknown", timestamp)
            finally:
                video.release()
        if number == 0:
            raise InputError(f"{self._path}: neither an image nor a video")


def _timeline(samples: list[Sample]) -> Iterator[tuple[int, Sample]]:
    """One sitting after another, the eyes interleaved, and the gaps that a selection leaves closed up."""

    def sitting(sample: Sample) -> tuple[int, int]:
        return order[sample.subject], sample.wearing or 0

    order = {subject: place for place, subject in enumerate(dict.fromkeys(each.subject for each in samples))}
    clock = 0
    for _, group in groupby(sorted(samples, key=sitting), sitting):
        seen: Counter[str] = Counter()
        timed = []
        for sample in group:
            assumed = seen[sample.eye] * _ASSUMED_INTERVAL_NS
            timed.append((assumed if sample.timestamp_ns is None else sample.timestamp_ns, sample))
            seen[sample.eye] += 1
        timed.sort(key=lambda pair: pair[0])
        previous = timed[0][0]
        for timestamp, sample in timed:
            clock += min(timestamp - previous, 6 * _ASSUMED_INTERVAL_NS)
            previous = timestamp
            yield clock, sample
        clock += _ASSUMED_INTERVAL_NS
