"""The study's crops: square, grey, and aligned on the iris or not."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np

from edgeiris.evaluation.labels import label
from edgeiris.recognition.crop import Pyramid, square_view
from edgeiris.recognition.locate import Location
from edgeiris_capture.arrays import Floats, Grey, Integers
from edgeiris_capture.dataset import MANIFEST, Dataset, clean_name, load_dataset
from edgeiris_capture.errors import InputError
from edgeiris_capture.images import read_image
from edgeiris_capture.parallel import threaded_map
from edgeiris_capture.tables import number, read_table
from tools.baselines.vectors import VectorMethod
from tools.identities import locate_iris

Alignment = Literal["locator", "manifest"]
Circle = tuple[float, float, float]  # x, y and radius

LAYER_FILE, FRAMING_FILE = "layer.onnx", "framing.json"
_CIRCLE_COLUMNS = ("iris_x", "iris_y", "iris_major")


class Framing(msgspec.Struct, frozen=True):
    size: int  # in pixels
    span: float  # in iris radii

    def crop(self, frame: Grey, circle: Circle) -> Grey:
        x, y, radius = circle
        return Pyramid(frame).sample(square_view(x, y, self.span * radius, self.size), self.size)

    def unaligned(self, frame: Grey) -> Grey:
        height, width = frame.shape
        return self.crop(frame, ((width - 1) / 2, (height - 1) / 2, min(height, width) / self.span))


@dataclass(frozen=True, slots=True)
class Crops:
    aligned: Grey
    unaligned: Grey
    found: Integers  # bool: where it is false, the aligned crop counts as a failure
    eyes: Integers  # rising


def as_input(crops: Grey) -> Floats:
    return crops.astype(np.float32) / 255


def load_crops(data: Path, framing: Framing, alignment: Alignment, most: int) -> Crops:
    """The first whole eyes, up to `most` frames. Those that the manifest labels shut are left out."""
    dataset = load_dataset(data)
    labels = label(dataset.samples, None)
    order = np.argsort(labels.iris, kind="stable")
    order = order[~labels.thrown_out[order]]
    if len(order) > most:
        order = order[labels.iris[order] < labels.iris[order[most]]]
    if len(set(labels.iris[order])) < 2:
        raise InputError(f"{data}: the first {most} frames must hold two eyes or more")
    given = _given_circles(data, dataset) if alignment == "manifest" else None

    def cut(name: str) -> tuple[Grey, Grey, bool]:
        frame = read_image(dataset.root / name)
        circle = _circle(locate_iris(frame)) if given is None else given.get(name)
        plain = framing.unaligned(frame)
        return framing.crop(frame, circle) if circle else plain, plain, circle is not None

    cuts = threaded_map(cut, [dataset.samples[index].name for index in order])
    aligned, unaligned, found = map(np.array, zip(*cuts, strict=True))
    return Crops(aligned, unaligned, found, labels.iris[order])


def _circle(location: Location | None) -> Circle | None:
    return (location.iris.x, location.iris.y, location.iris.major) if location else None


def _given_circles(data: Path, dataset: Dataset) -> dict[str, Circle]:
    manifest, circles = data if data.is_file() else dataset.root / MANIFEST, {}
    if not manifest.is_file():
        raise InputError(f"{data} has no manifest to give {', '.join(_CIRCLE_COLUMNS)}")
    for place, row in read_table(manifest, ("path", *_CIRCLE_COLUMNS)):
        if any(row[column] for column in _CIRCLE_COLUMNS):
            x, y, radius = (number(row[column], place, column) for column in _CIRCLE_COLUMNS)
            if not (np.isfinite([x, y, radius]).all() and radius > 0):
                raise InputError(f"{place}: the iris needs a finite centre and a radius above 0")
            circles[clean_name(row["path"])] = (x, y, radius)
    return circles


def layer(folder: Path) -> VectorMethod:
    """edgeiris evaluate DATA --method tools.periocular.crops:layer --model FOLDER"""
    if not (folder / FRAMING_FILE).is_file():
        raise InputError(f"{folder} holds no layer that the study exported")
    settings = (folder / FRAMING_FILE).read_bytes()
    framing = msgspec.json.decode(settings, type=Framing)

    def prepare(frame: Grey, location: Location) -> Floats:
        return as_input(framing.crop(frame, (location.iris.x, location.iris.y, location.iris.major)))

    return VectorMethod(folder / LAYER_FILE, prepare, settings)
