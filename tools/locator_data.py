"""Examples for the locator: whole frames, zoomed views, shut eyes, and pictures of no eye."""

from dataclasses import replace

import cv2
import numpy as np

from edgeiris.recognition.contrast import standardised
from edgeiris.recognition.crop import LOCATOR_SIZE, Pyramid, cell_view, frame_view, zoom_view
from edgeiris.recognition.locate import MAP_NAMES, STRIDE
from edgeiris_capture.arrays import Floats, Grey
from edgeiris_capture.geometry import Ellipse, invert
from edgeiris_capture.synthetic.noise import log_uniform, smooth
from edgeiris_capture.synthetic.render import render
from edgeiris_capture.synthetic.truth import Truth
from tools.scenes import whole_frame
from tools.shards import Example, pack_input

_MAP_SIZE = LOCATOR_SIZE // STRIDE
_LEAST_EXPOSED = 0.14  # below this the eye counts as shut
_CELLS = np.stack(np.meshgrid(np.arange(_MAP_SIZE), np.arange(_MAP_SIZE)), axis=-1).astype(np.float64)


def draw_examples(rng: np.random.Generator) -> list[Example]:
    if rng.random() < 0.04:
        frame = _no_eye(rng)
        return [_example(frame, None, view) for view in (frame_view(*frame.shape), _stray_view(rng, frame))]
    frame, truth = render(whole_frame(rng))
    if rng.random() < 0.25:
        frame = _relit(rng, frame)
    views = [frame_view(*frame.shape), zoom_view(_guess(rng, truth.iris, 0.07))]
    views.append(_stray_view(rng, frame) if rng.random() < 0.15 else zoom_view(_guess(rng, truth.iris, 0.18)))
    found = truth if truth.scores["eyelid"] > _LEAST_EXPOSED else None
    examples = [_example(frame, found, view) for view in views]
    return [_turned(example, int(rng.integers(1, 4))) if rng.random() < 0.12 else example for example in examples]


def _guess(rng: np.random.Generator, iris: Ellipse, error: float) -> Ellipse:
    x, y = rng.normal((iris.x, iris.y), error * iris.major)
    return replace(iris, x=x, y=y, major=iris.major * rng.lognormal(0, error))


def _stray_view(rng: np.random.Generator, frame: Grey) -> Floats:
    radius = max(frame.shape) * log_uniform(rng, 0.04, 0.3)
    return zoom_view(Ellipse(rng.uniform(0, frame.shape[1]), rng.uniform(0, frame.shape[0]), radius, radius, 0))


def _turned(example: Example, quarters: int) -> Example:
    return {name: np.rot90(array, quarters, axes=(-2, -1)) for name, array in example.items()}


def _example(frame: Grey, truth: Truth | None, view: Floats) -> Example:
    maps = np.zeros((len(MAP_NAMES), _MAP_SIZE, _MAP_SIZE), np.uint8)
    if truth is not None:
        cells = cell_view(view, STRIDE)
        for index, ellipse in enumerate((truth.iris, truth.pupil)):
            maps[index] = np.round(255 * _filled(ellipse.mapped(invert(cells))))
        for index, cover in enumerate((1.0, truth.lashes, truth.glare), start=2):
            maps[index] = Pyramid((255 * truth.exposed * cover).astype(np.uint8)).sample(cells, _MAP_SIZE)
    return {"crops": pack_input(standardised(Pyramid(frame).sample(view, LOCATOR_SIZE))), "maps": maps}


def _filled(ellipse: Ellipse) -> Floats:
    """The share of each cell that lies inside."""
    to_circle = ellipse.to_circle
    on_circle = (_CELLS - (ellipse.x, ellipse.y)) @ to_circle
    reach = np.linalg.norm(on_circle, axis=-1) + 1e-6
    slope = np.linalg.norm(on_circle @ to_circle, axis=-1) / reach + 1e-6
    filled: Floats = np.clip((1 - reach) / slope + 0.5, 0, 1)
    return filled


def _relit(rng: np.random.Generator, frame: Grey) -> Grey:
    """Patches of light and shade that no simple lamp would make."""
    shade = smooth(rng, frame.shape, rng.uniform(3, 9), rng.uniform(3, 9))
    return cv2.convertScaleAbs(frame * np.exp(rng.uniform(0.08, 0.3) * shade))


def _no_eye(rng: np.random.Generator) -> Grey:
    shape = (int(rng.uniform(100, 260)), int(rng.uniform(100, 260)))
    knots = log_uniform(rng, 2, 120)
    canvas = cv2.convertScaleAbs(rng.uniform(0, 255) + rng.uniform(0, 70) * smooth(rng, shape, knots, knots))
    for _ in range(rng.choice([0, 0, 3, 25])):
        start, end = (tuple(rng.integers(0, 260, 2).tolist()) for _ in range(2))
        colour = (rng.uniform(0, 255),)
        cv2.rectangle(canvas, start, end, colour, int(rng.choice([-1, 1, 3])))
        cv2.line(canvas, start, tuple(rng.integers(0, 260, 2).tolist()), colour, int(rng.integers(1, 9)))
    return cv2.convertScaleAbs(canvas + rng.normal(0, log_uniform(rng, 0.3, 60), shape))
