"""Crops from a labelled folder, for training that knows only which eye each frame shows."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from edgeiris.evaluation.labels import numbered
from edgeiris.evaluation.method import MethodChoice
from edgeiris.recognition.locate import Location
from edgeiris.recognition.recognizer import Recognizer
from edgeiris_capture.arrays import Grey, Integers
from edgeiris_capture.dataset import Dataset
from edgeiris_capture.errors import InputError
from edgeiris_capture.images import read_image
from edgeiris_capture.parallel import parallel_map
from tools.shards import Example, load_shards, save_shard

Cut = Callable[[Grey, Location], Example]

_SHARD_FRAMES = 250


@dataclass(frozen=True, slots=True)
class Identities:
    examples: Example
    eyes: Integers  # numbered from 0


def locate_iris(frame: Grey) -> Location | None:
    recognizer = MethodChoice().load()
    assert isinstance(recognizer, Recognizer)
    return recognizer.locate(frame)


def cut_identities(dataset: Dataset, cut: Cut, folder: Path) -> Identities:
    """Frames that show no iris are passed over. The crops are kept in `folder`, which only its owner can read."""
    folder.mkdir(0o700, parents=True, exist_ok=True)
    eyes = numbered((sample.subject, sample.eye) for sample in dataset.samples).tolist()
    frames = [(dataset.root.resolve() / sample.name, eye) for sample, eye in zip(dataset.samples, eyes, strict=True)]
    shards = [frames[start : start + _SHARD_FRAMES] for start in range(0, len(frames), _SHARD_FRAMES)]
    paths = [path for path in parallel_map(partial(_cut, cut, folder), shards, len(shards), "cropping", 1) if path]
    if not paths:
        raise InputError(f"{dataset.root}: no iris was found")
    examples = load_shards(paths)
    return Identities(examples, numbered(examples.pop("eye").tolist()))


def _cut(cut: Cut, folder: Path, frames: list[tuple[Path, int]]) -> Path | None:
    path = folder / f"{hashlib.sha256(ascii(frames).encode()).hexdigest()[:16]}.npz"
    if not path.exists():
        images = ((read_image(file), eye) for file, eye in frames)
        located = ((image, locate_iris(image), eye) for image, eye in images)
        examples = [{**cut(image, location), "eye": np.array(eye)} for image, location, eye in located if location]
        if not examples:
            return None
        save_shard(path, examples)
    return path
