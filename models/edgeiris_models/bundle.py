"""A model folder: two networks, the lattice that their descriptors are read on, and a calibration."""

import hashlib
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from edgeiris_models.runtimes import ModelError, Network, Runtime

SHIPPED = Path(__file__).parent / "weights"
LOCATOR_FILE, ENCODER_FILE = "locator.onnx", "encoder.onnx"
EMBEDDER_FILE = "embedder.onnx"  # in place of the encoder
LATTICE_FILE = "lattice.npy"
CALIBRATION_FILE = "calibration.json"
# Raise it when the code makes other templates or scores of the same files. Stores then encode again,
# and a calibration for the old scores is refused.
_RECIPE = b"2"


@dataclass(frozen=True, slots=True)
class Model:
    digest: str
    locator: Network
    encoder: Network
    lattice: NDArray[Any]
    embeds: bool  # the encoder gives one vector for the iris, not a grid of descriptors


class Calibration(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Impostor scores of one model. Thresholds are interpolated between the points, and extended past the last."""

    model: str
    fars: list[float]  # falling
    thresholds: list[float]
    tail_per_decade: float  # what the threshold gains for each further factor of ten
    impostor_pairs: dict[str, int]  # by the data that they came from

    def __post_init__(self) -> None:
        rising = all(low < high for low, high in pairwise([0.001, *self.thresholds]))
        falling = all(high > low > 1e-30 for high, low in pairwise([1, *self.fars]))
        if not (rising and falling and len(self.fars) == len(self.thresholds) > 0 and self.tail_per_decade > 0):
            raise ValueError("thresholds must be positive, and rise as the false accept rates fall")


def load_model(folder: Path, runtime: Runtime | None = None) -> Model:
    """The digest is the same in each runtime, since the weights are."""
    runtime = runtime or Runtime()
    try:
        embeds = not (folder / ENCODER_FILE).exists() and (folder / EMBEDDER_FILE).exists()
        networks = (LOCATOR_FILE, EMBEDDER_FILE if embeds else ENCODER_FILE)
        digest = hashlib.sha256(_RECIPE + b"".join((folder / file).read_bytes() for file in (*networks, LATTICE_FILE)))
        locator, encoder = (runtime.load(folder / file) for file in networks)
        return Model(digest.hexdigest()[:16], locator, encoder, np.load(folder / LATTICE_FILE), embeds)
    except Exception as error:  # Each runtime has exceptions of its own, with no common base.
        raise ModelError(f"the model in {folder} does not load: {error}") from error


def read_calibration(location: Path, model: str) -> Calibration:
    """`location` is the file, or the model folder that holds it."""
    path = location / CALIBRATION_FILE if location.is_dir() else location
    try:
        calibration = msgspec.json.decode(path.read_bytes(), type=Calibration)
    except (OSError, msgspec.DecodeError) as error:
        raise ModelError(f"{path} is no calibration: {error}") from error
    if calibration.model != model:
        raise ModelError(f"{path} was fitted for model {calibration.model}, not {model}; calibrate again")
    return calibration


def write_calibration(path: Path, calibration: Calibration) -> None:
    path.write_bytes(msgspec.json.format(msgspec.json.encode(calibration)) + b"\n")
