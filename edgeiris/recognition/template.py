"""What is kept of one view of an iris."""

import math
from dataclasses import dataclass, field

import numpy as np

from edgeiris_capture.arrays import Integers
from edgeiris_capture.errors import InputError

SPOKES, RINGS, DESCRIPTOR_LENGTH = SHAPE = (72, 7, 16)
EMBEDDING_SHAPE = (512,)  # of a model that embeds
FULL_LENGTH = 127  # of a descriptor that is wholly reliable
_MODEL_BYTES = 16
_SHAPES = {_MODEL_BYTES + math.prod(shape): shape for shape in (SHAPE, EMBEDDING_SHAPE)}


@dataclass(frozen=True, slots=True, eq=False)
class Template:
    model: str  # only templates of one model can be compared
    cells: Integers = field(repr=False)  # int8; a descriptor is as long as it is reliable

    def __post_init__(self) -> None:
        # The matcher does not check its indices.
        if self.cells.shape not in _SHAPES.values() or self.cells.dtype != np.int8:
            raise InputError(f"a template's cells must be int8 of shape {SHAPE} or {EMBEDDING_SHAPE}")

    def __bytes__(self) -> bytes:
        return self.model.encode("ascii") + self.cells.tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Template":
        if len(data) not in _SHAPES or not data[:_MODEL_BYTES].isalnum():
            raise InputError("these bytes are not a template")
        cells = np.frombuffer(data, np.int8, offset=_MODEL_BYTES).reshape(_SHAPES[len(data)])
        return cls(data[:_MODEL_BYTES].decode(), cells)
