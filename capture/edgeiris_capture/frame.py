"""The one frame type, and its limits."""

from dataclasses import dataclass
from typing import Literal

from edgeiris_capture.arrays import Grey
from edgeiris_capture.errors import InputError

Eye = Literal["left", "right", "unknown"]
BOTH_EYES: tuple[Eye, ...] = ("left", "right")

MIN_SIDE = 16
MAX_PIXELS = 25_000_000


@dataclass(frozen=True, slots=True)
class Frame:
    image: Grey
    eye: Eye
    timestamp_ns: int  # only differences within one stream mean anything


def check_shape(image: object) -> Grey:
    """Refuse what is not a picture, without reading its pixels."""
    import numpy as np  # A client that sends no frames never needs it.

    if not isinstance(image, np.ndarray) or image.dtype.kind not in "uif":
        found = image.dtype if isinstance(image, np.ndarray) else type(image).__name__
        raise InputError(f"a frame must be a numpy array of numbers, not {found}")
    if image.ndim not in (2, 3) or (image.ndim == 3 and not 1 <= image.shape[2] <= 4):
        raise InputError(f"a frame must be (rows, columns) or (rows, columns, 1 to 4 channels), not {image.shape}")
    rows, columns = image.shape[:2]
    if min(rows, columns) < MIN_SIDE or rows * columns > MAX_PIXELS:
        raise InputError(
            f"a frame must be at least {MIN_SIDE} pixels a side and at most {MAX_PIXELS // 10**6} megapixels, "
            f"not {columns}x{rows}"
        )
    return image
