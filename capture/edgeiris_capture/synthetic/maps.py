"""Patterns that all scenes share: skin, sclera, and the surroundings that a cornea mirrors."""

from functools import cache

import numpy as np

from edgeiris_capture.arrays import Floats
from edgeiris_capture.synthetic.noise import smooth
from edgeiris_capture.synthetic.raster import GRAIN_SIZE
from edgeiris_capture.synthetic.texture import COLUMNS

_SURROUNDINGS_SHAPE = (96, COLUMNS)


@cache
def skin_grain() -> Floats:
    rng = np.random.default_rng(1)
    shape = (GRAIN_SIZE, GRAIN_SIZE)
    shine = np.maximum(smooth(rng, shape, 190, 130) - 1.1, 0) * np.maximum(smooth(rng, shape, 5, 5) + 0.6, 0)
    grain = 0.5 * smooth(rng, shape, 200, 150) + 0.45 * smooth(rng, shape, 90, 14) + 0.3 * smooth(rng, shape, 20, 20)
    return np.ascontiguousarray(grain + 6 * shine)


@cache
def sclera_map(variant: int) -> Floats:
    rng = np.random.default_rng([2, variant])
    shape = (256, 256)
    ridges = smooth(rng, shape, 14, 7) + 0.25 * smooth(rng, shape, 40, 40)
    veins = np.exp(-((ridges / 0.07) ** 2)) * np.maximum(smooth(rng, shape, 6, 6), 0)
    shade: Floats = 1 - rng.uniform(0.03, 0.2) * veins + 0.025 * smooth(rng, shape, 16, 16)
    return shade.astype(np.float32)


def surroundings_map(face: int, room: int) -> Floats:
    """Rows run from straight ahead to straight back: what all wearers have before them, then their own face."""
    skin, lit = np.roll(_face(face % 61), face % COLUMNS, axis=-1)
    radiance: Floats = skin * lit + (1 - skin) * np.roll(_room(room % 61), room % COLUMNS, axis=-1)
    return radiance


@cache
def _face(variant: int) -> Floats:
    """Where there is skin, and its brightness between the lashes."""
    rng, shape = np.random.default_rng([3, variant]), _SURROUNDINGS_SHAPE
    backwards = np.linspace(0, 1, shape[0])[:, None]
    skin = np.clip((backwards - rng.uniform(0.35, 0.62) + 0.1 * smooth(rng, (1, shape[1]), 1, 7)) * 12, 0, 1)
    lashes = np.clip(smooth(rng, shape, 7, rng.uniform(50, 150)) + 0.7 * smooth(rng, shape, 3, 6), 0, 1)
    return np.array([skin, (1 - 0.9 * lashes) * np.exp(0.4 * smooth(rng, shape, 5, 9))], np.float32)


@cache
def _room(variant: int) -> Floats:
    rng, shape = np.random.default_rng([4, variant]), _SURROUNDINGS_SHAPE
    highlights = np.clip(smooth(rng, shape, rng.uniform(10, 50), rng.uniform(6, 30)) - 1.4, 0, 1)
    radiance: Floats = highlights + 0.1 * np.exp(0.7 * smooth(rng, shape, 5, 4))
    return radiance
