from itertools import islice

import cv2
import numpy as np
import pytest

from benchmarks.suite import SIMULATOR
from edgeiris_capture.synthetic.render import render

# The iris's x, the pupil's radius, the frame's mean, and the iris's mean and detail.
FROZEN = [
    [313.44, 55.7, 86.01, 137.82, 13.19],
    [371.64, 41.69, 62.81, 83.07, 11.13],
    [340.81, 34.76, 82.3, 117.43, 12.89],
    [232.53, 43.95, 98.38, 135.14, 13.72],
    [346.92, 42.72, 87.79, 137.63, 13.95],
    [269.23, 34.7, 65.84, 103.71, 12.34],
]


def test_the_frames_that_accuracy_is_reported_on_stay_as_they_are():
    for shot, frozen in zip(islice(SIMULATOR, 5, None, 1499), FROZEN, strict=True):
        image, truth = render(shot.scene())
        iris, detail = truth.visible > 0.9, np.abs(cv2.Laplacian(image, cv2.CV_32F))
        measures = [truth.iris.x, truth.pupil.major, image.mean(), image[iris].mean(), detail[iris].mean()]
        assert measures == pytest.approx(frozen, abs=0.1)
