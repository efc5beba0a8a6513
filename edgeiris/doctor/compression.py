"""How hard a decoded frame was compressed."""

import cv2
import numpy as np

from edgeiris_capture.arrays import Grey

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
    _, data = cv2.imencode(".jpg", patch, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return float(np.abs(np.asarray(cv2.imdecode(data, cv2.IMREAD_GRAYSCALE), np.int16) - patch).mean())
