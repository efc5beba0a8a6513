"""Examples for the encoder: two views of an iris, and of its twin.

The twin has the same eyeball, lids, light and glints, and another pattern in the same style.
Only the pattern can tell the two apart.
"""

from dataclasses import replace

import numpy as np

from edgeiris.recognition.contrast import encoder_input
from edgeiris.recognition.crop import ENCODER_SIZE, Pyramid, cell_view, encoder_view
from edgeiris.recognition.encode import STRIDE
from edgeiris_capture.geometry import invert, map_points
from edgeiris_capture.synthetic.render import build_stage
from edgeiris_capture.synthetic.texture import draw_texture
from edgeiris_capture.synthetic.truth import tissue_pixels
from tools.scenes import as_located, close_views, varied_anatomy
from tools.shards import Example, pack_input

RINGS, SPOKES = 8, 48
_SAME_NOISE_SHARE = 0.1
_GRID = ENCODER_SIZE // STRIDE


def draw_examples(rng: np.random.Generator) -> list[Example]:
    """`crops` is (2 irises, 2 views, 128, 128). `points` places the same tissue in both views, from -1 to 1."""
    anatomy = varied_anatomy(rng)
    if rng.random() < 0.04:  # A blank iris must yield no evidence.
        style = replace(anatomy.style, contrast=rng.uniform(0, 0.01))
        anatomy = replace(anatomy, style=style, texture=draw_texture(rng, style))
    textures = (anatomy.texture, draw_texture(rng, anatomy.style))
    radii = np.repeat(0.02 + 0.9 * (np.arange(RINGS) + rng.random()) / RINGS, SPOKES)
    angles = np.tile((np.arange(SPOKES) + rng.random()) * 2 * np.pi / SPOKES, RINGS)

    crops, visible, points = [], [], []
    for scene in close_views(rng, anatomy, 2):
        stage = build_stage(scene)
        iris = as_located(rng, stage.truth.iris, rng.choice([0.02, 0.05], p=[0.7, 0.3]))
        view = encoder_view(iris)
        # Now and then the twin shares the noise too, as it would a camera's fixed pattern.
        sensor = replace(scene.sensor, seed=scene.sensor.seed + (rng.random() > _SAME_NOISE_SHARE))
        stages = (stage, replace(stage, scene=replace(scene, sensor=sensor)))
        frames = (each.photograph(texture) for each, texture in zip(stages, textures, strict=True))
        pixels = (Pyramid(frame).sample(view, ENCODER_SIZE) for frame in frames)
        crops.append([pack_input(encoder_input(crop, iris, stage.truth.pupil)) for crop in pixels])
        visible.append(Pyramid((255 * stage.truth.visible).astype(np.uint8)).sample(cell_view(view, STRIDE), _GRID))
        points.append((map_points(invert(view), tissue_pixels(scene, radii, angles)) + 0.5) * 2 / ENCODER_SIZE - 1)
    shaped = np.reshape(points, (2, RINGS, SPOKES, 2)).astype(np.float32)
    return [{"crops": np.swapaxes(crops, 0, 1), "visible": np.array(visible), "points": shaped}]
