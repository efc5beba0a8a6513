"""A replay as one self-contained HTML page."""

from collections.abc import Iterator
from dataclasses import astuple

import cv2
import numpy as np

from edgeiris.evaluation.replaying import Result, Step
from edgeiris.recognition.gate import ADVICE
from edgeiris.recognition.lattice import RADII
from edgeiris.recognition.locate import Location
from edgeiris.recognition.match import agreement_map
from edgeiris.recognition.recognizer import Recognizer
from edgeiris.recognition.template import SHAPE, Template
from edgeiris.views.explanation import Explanation
from edgeiris.views.page import as_text, template
from edgeiris_capture.arrays import Grey
from edgeiris_capture.images import encode_jpeg, encode_png
from edgeiris_capture.scores import NORMAL_FROM

_SIDE, _SMALL_SIDE, _LARGE_PICTURES = 400, 256, 1000
_JPEG_QUALITY = 60
_MOST_PICTURE_BYTES = 80 << 20  # Beyond this, ever more frames go without a picture.
_CHUNK = 100  # frames whose pictures the page parses at a time

_Picture = dict[str, object]


class Viewer:
    """Is shown each step, and keeps only what the page needs."""

    def __init__(self, recognizer: Recognizer, far: float) -> None:
        self._recognizer, self._far = recognizer, far
        self._explanation = Explanation(recognizer)
        self._rows: list[dict[str, object]] = []
        self._pictures: dict[int, _Picture] = {}
        self._compared: set[int] = set()
        self._nearest: dict[Template, int] = {}  # numbered as they come
        self._stride, self._picture_bytes = 1, 0

    def add(self, step: Step) -> None:
        number, quality, sample = len(self._rows), step.reading.quality, step.sample
        self._explanation.add(step)
        row = {
            "name": sample.name,
            "eye": step.frame.eye,
            "ms": step.frame.timestamp_ns // 10**6,
            "enrols": step.role == "enrol",
            "gaze": sample.gaze,
            "level": sample.brightness,
            "reasons": quality.reasons,
            "scores": [round(score, 2) for score in quality.scores.values()] if step.reading.location else None,
            "view": self._nearest.setdefault(step.nearest, len(self._nearest)) if step.nearest else None,
            "score": None if step.score is None else round(step.score, 2),
            "chance": step.chance,
            "live": step.live,
            "decides": step.decides,
        }
        self._rows.append({key: value for key, value in row.items() if value is not None and value is not False})
        if step.chance is not None:
            self._compared.add(number)
        if self._is_pictured(number):
            self._keep_picture(number, step)

    def page(self, title: str, result: Result) -> Iterator[str]:
        regions = {view.template: view.region for view in result.views}
        views = [_picture(regions[each], self._recognizer.locate(regions[each]), _SIDE) for each in self._nearest]
        data = {
            "frames": self._rows,
            "views": views,
            "chunk": _CHUNK,
            "lines": list(NORMAL_FROM.items()),
            "advice": ADVICE,
            "radii": RADII[0].tolist(),
            "far": self._far,
            "needed": self._explanation.needed_score(result, self._far),
        }
        starts = range(0, len(self._rows), _CHUNK)
        chunks = ([self._pictures.get(number) for number in range(start, start + _CHUNK)] for start in starts)
        causes = self._explanation.causes(result, self._far)
        return template("viewer.html").generate(title=title, result=result, causes=causes, data=data, chunks=chunks)

    def _is_pictured(self, number: int) -> bool:
        return number // 2 % self._stride == 0 or number in self._compared  # in twos, for both eyes

    def _keep_picture(self, number: int, step: Step) -> None:
        side = _SIDE if number < _LARGE_PICTURES or number in self._compared else _SMALL_SIDE
        picture = self._pictures[number] = _picture(step.frame.image, step.reading.location, side)
        if step.reading.template and step.nearest and step.nearest.cells.shape == SHAPE:
            agreement = agreement_map(step.reading.template.cells, step.nearest.cells)
            picture["agreement"] = as_text(np.rint(127 * agreement).astype(np.int8).tobytes())
        self._picture_bytes += _size(picture)
        if self._picture_bytes > _MOST_PICTURE_BYTES:
            self._stride *= 2
            self._pictures = {each: kept for each, kept in self._pictures.items() if self._is_pictured(each)}
            self._picture_bytes = sum(map(_size, self._pictures.values()))


def _picture(image: Grey, location: Location | None, side: int) -> _Picture:
    scale = min(side / max(image.shape), 1)
    size = [max(round(scale * length), 1) for length in image.shape[::-1]]
    small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    picture: _Picture = {"size": image.shape[::-1], "jpeg": as_text(encode_jpeg(small, _JPEG_QUALITY))}
    if location:
        picture["iris"], picture["pupil"] = (
            np.round(astuple(each), 2).tolist() for each in (location.iris, location.pupil)
        )
        picture["mask"] = as_text(encode_png((location.visible > 0.5).view(np.uint8) * 255))
        picture["maskView"] = location.maps_view.T.round(2).ravel().tolist()
    return picture


def _size(picture: _Picture) -> int:
    return sum(len(value) for value in picture.values() if isinstance(value, str))
