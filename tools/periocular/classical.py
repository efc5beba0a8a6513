"""The hand-crafted descriptors that the study compares with. Each scores all pairs of crops."""

from collections.abc import Callable

import cv2
import numpy as np
from skimage.feature import hog, local_binary_pattern

from edgeiris_capture.arrays import Floats, Grey
from tools.periocular.layers import cosines

_BLOCKS = 8  # each way
_UNIFORM_PATTERNS = 59
_KEYPOINTS = 100
_LOWE_RATIO = 0.8


def _lbph(crops: Grey) -> Floats:
    block = np.arange(crops.shape[1]) * _BLOCKS // crops.shape[1]
    first_bin = (block[:, None] * _BLOCKS + block) * _UNIFORM_PATTERNS
    patterns = (local_binary_pattern(crop, 8, 1, "nri_uniform").astype(int) + first_bin for crop in crops)
    counts = [np.bincount(each.ravel(), minlength=_BLOCKS**2 * _UNIFORM_PATTERNS) for each in patterns]
    return cosines(np.array(counts, np.float32))


def _hog(crops: Grey) -> Floats:
    cell = (crops.shape[1] // _BLOCKS,) * 2
    return cosines(np.array([hog(crop, pixels_per_cell=cell, cells_per_block=(2, 2)) for crop in crops], np.float32))


def _sift(crops: Grey) -> Floats:
    """Matches, as a share of the keypoints of the crop that has fewer."""
    detector, counts = cv2.SIFT.create(_KEYPOINTS, contrastThreshold=0.005), np.zeros(len(crops), int)
    descriptors = np.zeros((len(crops), _KEYPOINTS, 128), np.float32)
    for index, crop in enumerate(crops):
        if (found := detector.detectAndCompute(crop, None)[1]) is not None:
            counts[index] = min(len(found), _KEYPOINTS)
            descriptors[index, : counts[index]] = found[:_KEYPOINTS]
    descriptors /= np.linalg.norm(descriptors, axis=-1, keepdims=True) + 1e-9
    matches = np.zeros((len(crops), len(crops)))
    for index, own in enumerate(descriptors):
        second, best = np.moveaxis(np.sort(own @ descriptors.transpose(0, 2, 1), axis=-1)[..., -2:], -1, 0)
        matches[index] = (1 - best < _LOWE_RATIO**2 * (1 - second)).sum(axis=1)
    shares: Floats = np.minimum(matches, matches.T) / np.maximum(np.minimum.outer(counts, counts), 1)
    return shares


CLASSICAL: dict[str, Callable[[Grey], Floats]] = {"LBPH": _lbph, "HOG": _hog, "SIFT": _sift}
