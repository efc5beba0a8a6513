"""How hard a decoded frame was compressed."""

import numpy as np

from edgeiris_capture.arrays import Grey
from edgeiris_capture.images import through_jpeg

_QUALITIES = range(5, 93)
_REACH = 6  # qualities to each side
_PATCH = 256


def jpeg_quality(frame: Grey) -> int | None:
    """Compressing again changes next to nothing at the quality that was used. None if no quality stands out."""
    top, left = (max(side - _PATCH, 0) // 16 * 8 for side in frame.shape)
    patch = frame[top : top + _PATCH, left : left + _PATCH]
    # The mounting may have turned the frame, and the quantisation tables are not symmetric.
    changes = np.min([[_change(each, quality) for quality in _QUALITIES] for each in (patch, patch.T)], axis=0)
    around = np.pad(changes, _REACH, "edge")
    dips = (changes + 0.01) / (np.minimum(around[: -2 * _REACH], around[2 * _REACH :]) + 0.01)
    return _QUALITIES[int(dips.argmin())] if dips.min() < 0.5 else None


def _change(patch: Grey, quality: int) -> float:
    return float(np.abs(through_jpeg(patch, quality).astype(np.int16) - patch).mean())
