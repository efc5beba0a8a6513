"""Copies of a data set, as a worse camera would have taken it. They are as private as the original."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np

from edgeiris_capture.arrays import Floats, Grey
from edgeiris_capture.dataset import Dataset, load_dataset
from edgeiris_capture.images import read_image, through_jpeg, write_png
from edgeiris_capture.parallel import parallel_map
from tools.identities import locate_iris

Spoil = Callable[[Grey, np.random.Generator], Grey]

_IITD_IRIS_WIDTH_PX = 205  # nominal, and part of the frozen sets
_GLINTS = 13


def spoiled_copy(dataset: Dataset, folder: Path, spoil: Spoil, seed: int) -> Dataset:
    """For a data set laid out as SUBJECT/EYE/FILE. Makes what the folder lacks."""
    folder.mkdir(0o700, parents=True, exist_ok=True)
    jobs = [(number, each.name) for number, each in enumerate(dataset.samples) if not (folder / each.name).exists()]
    list(parallel_map(partial(_write, dataset.root, folder, spoil, seed), jobs, len(jobs), "spoiling", chunk=256))
    return load_dataset(folder)


def _write(root: Path, folder: Path, spoil: Spoil, seed: int, job: tuple[int, str]) -> None:
    number, name = job
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    write_png(folder / name, spoil(read_image(root / name), np.random.default_rng([seed, number])))


def shrink(iris_width_px: float, image: Grey, rng: np.random.Generator) -> Grey:
    """With the blur and the noise that any camera has at the scale of its own pixels."""
    zoom = iris_width_px / _IITD_IRIS_WIDTH_PX
    small = cv2.resize(image.astype(np.float32), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    noisy: Floats = np.maximum(cv2.GaussianBlur(small, (0, 0), 0.7) + rng.normal(0, 2, small.shape), 0)
    return cv2.convertScaleAbs(noisy)


def compress(quality: int, image: Grey, rng: np.random.Generator) -> Grey:
    return through_jpeg(shrink(120, image, rng), quality)


def glare(image: Grey, rng: np.random.Generator) -> Grey:
    """A third of the contrast, under glints and streaks that everybody shares. They follow the eye, roughly."""
    (height, width), location = image.shape, locate_iris(image)
    shift = rng.normal((location.iris.x - width / 2, location.iris.y - height / 2) if location else (0, 0), 3)
    reflections = cv2.warpAffine(_reflections(height, width), np.c_[np.eye(2), shift], (width, height))
    faint = cv2.GaussianBlur(image.astype(np.float32), (0, 0), 1.3) / 3 + 55
    return cv2.convertScaleAbs(faint + reflections + rng.normal(0, 2, image.shape))


@cache
def _reflections(height: int, width: int) -> Floats:
    canvas, centre = np.zeros((height, width), np.uint8), np.array([width, height]) / 2
    for turn in np.linspace(0, 2 * np.pi, _GLINTS, endpoint=False):
        place = centre + 0.32 * _IITD_IRIS_WIDTH_PX * np.array([np.cos(turn), np.sin(turn)])
        cv2.ellipse(canvas, (tuple(place), (9, 9), 0), (255,), -1, cv2.LINE_AA)
    for offset, axes, angle, level in (((30, 45), (190, 9), -25, 150), ((-55, -20), (120, 6), 70, 90)):
        cv2.ellipse(canvas, (tuple(centre + offset), axes, angle), (level,), -1, cv2.LINE_AA)
    return cv2.GaussianBlur(canvas.astype(np.float32), (0, 0), 1.6)
