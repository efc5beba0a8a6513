"""Methods that turn one crop into one vector with an ONNX network.

edgeiris evaluate DATA --method tools.baselines.vectors:normkeep --model FOLDER
"""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from edgeiris.recognition.embed import rounded, score_vectors
from edgeiris.recognition.locate import Location
from edgeiris_capture.arrays import Floats, Grey, Integers
from edgeiris_capture.errors import InputError
from edgeiris_models.runtimes import Runtime
from tools.baselines.strip import polar_strip
from tools.identities import locate_iris
from tools.shards import pack_input, unpack_input

NORMKEEP_FILE = "normkeep.onnx"
STRIP_SHAPE = (48, 256)  # about as many pixels as NormFree's box


class VectorMethod:
    def __init__(self, path: Path, prepare: Callable[[Grey, Location], Floats], settings: bytes = b"") -> None:
        if not path.is_file():
            raise InputError(f"{path}: no such file")
        self.model = f"{path.stem} {hashlib.sha256(path.read_bytes() + settings).hexdigest()[:16]}"
        self._network, self._prepare = Runtime("onnx").load(path), prepare

    def read(self, frame: Grey, gate: bool) -> SimpleNamespace:
        location = locate_iris(frame)
        return SimpleNamespace(template=location and rounded(self._network(self._prepare(frame, location)), np.int16))

    def compare_all(self, probes: Sequence[Integers], gallery: Sequence[Integers]) -> Floats:
        return score_vectors(probes, gallery)


def packed_strip(frame: Grey, location: Location) -> Grey:
    strip, _ = polar_strip(frame, location, *STRIP_SHAPE)
    centred = strip - np.median(strip)
    return pack_input((centred / (2 * np.median(np.abs(centred)) + 0.02)).clip(-4, 4))


def normkeep(folder: Path) -> VectorMethod:
    return VectorMethod(folder / NORMKEEP_FILE, lambda frame, location: unpack_input(packed_strip(frame, location)))
