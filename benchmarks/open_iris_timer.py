"""Times open-iris for benchmarks.side_by_side, in its own environment: one round for each line on standard input.

Its segmentation network is left out. The masks are drawn from the ellipses that come with the frames.
"""

import json
import sys
import time
from typing import Any

import cv2
import iris
import numpy as np


class GivenMasks(iris.Algorithm):  # type: ignore[misc]
    masks: Any = None

    def run(self, image: Any) -> Any:
        return self.masks


def _masks(shape: tuple[int, int], ellipses: Any) -> Any:
    def filled(x: float, y: float, major: float, minor: float, angle: float) -> Any:
        box = ((x, y), (2 * major, 2 * minor), np.degrees(angle))
        return cv2.ellipse(np.zeros(shape, np.float32), box, (1,), cv2.FILLED)

    disc, pupil = (filled(*each) for each in ellipses)
    eyeball = filled(*(ellipses[0, [0, 1, 2, 2, 4]] * (1, 1, 2, 1.05, 0)))
    names = dict(enumerate(("eyeball", "iris", "pupil", "eyelashes")))
    return iris.SegmentationMap(predictions=np.dstack([eyeball, disc * eyeball, pupil, 0 * disc]), index2class=names)


def main(path: str) -> None:
    cv2.setNumThreads(1)
    given, config = np.load(path), iris.IRISPipeline.load_config(None)
    config["pipeline"][0]["algorithm"] = {"class_name": "__main__.GivenMasks", "params": {}}
    pipeline, matcher = iris.IRISPipeline(config), iris.HammingDistanceMatcher()
    for _ in sys.stdin:
        reads, comparisons, templates = [], [], []
        for frame, ellipses in zip(given["frames"], given["ellipses"], strict=True):
            GivenMasks.masks, started = _masks(frame.shape, ellipses), time.perf_counter()
            if template := pipeline(iris.IRImage(img_data=frame, image_id="", eye_side="left"))["iris_template"]:
                reads.append(time.perf_counter() - started)
                templates.append(template)
        for a, b in zip(templates, templates[1:] + templates[:1], strict=True):
            started = time.perf_counter()
            matcher.run(a, b)
            comparisons.append(time.perf_counter() - started)
        print(json.dumps([reads, comparisons]), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
