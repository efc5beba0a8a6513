"""A frame with what was found in it."""

import cv2
import numpy as np

from edgeiris.recognition.recognizer import Reading
from edgeiris_capture.arrays import Grey

SIDE = 640
_IRIS, _PUPIL, _TINT, _REFUSED = (255, 200, 0), (0, 220, 255), (0, 255, 0), (80, 80, 255)  # blue, green, red
_SUBPIXEL_BITS = 4


def overlay(frame: Grey, reading: Reading) -> Grey:
    """In colour, with the long side SIDE pixels: the two ellipses, the visible iris tinted, and the verdict."""
    scale = SIDE / max(frame.shape)
    size = (max(round(frame.shape[1] * scale), 1), max(round(frame.shape[0] * scale), 1))
    grey = cv2.resize(frame, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    picture = cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)
    if location := reading.location:
        enlarge = np.array([[scale, 0, (scale - 1) / 2], [0, scale, (scale - 1) / 2]])
        opacity = 0.18 * cv2.warpAffine(location.visible, enlarge @ np.vstack([location.maps_view, (0, 0, 1)]), size)
        picture = (picture + opacity[..., None] * (np.array(_TINT) - picture)).astype(np.uint8)
        for ellipse, colour in ((location.iris, _IRIS), (location.pupil, _PUPIL)):
            points = np.round(ellipse.mapped(enlarge).outline(96) * 2**_SUBPIXEL_BITS).astype(np.int32)
            cv2.polylines(picture, [points], True, colour, 1, cv2.LINE_AA, _SUBPIXEL_BITS)
    colour = _TINT if reading.quality.usable else _REFUSED
    caption = np.zeros((26, size[0], 3), np.uint8)
    cv2.putText(caption, reading.quality.summary, (6, 18), cv2.FONT_HERSHEY_SIMPLEX, 0.5, colour, 1, cv2.LINE_AA)
    return np.vstack([picture, caption])


def side_by_side(pictures: list[Grey]) -> Grey:
    height = max(len(picture) for picture in pictures)
    return np.hstack([np.pad(picture, ((height - len(picture), 0), (0, 0), (0, 0))) for picture in pictures])
