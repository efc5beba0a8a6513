"""Iris patterns. Rows run from the pupil's edge to the iris's root, columns once around."""

from dataclasses import dataclass

import cv2
import numpy as np

from edgeiris_capture.arrays import Floats
from edgeiris_capture.synthetic.noise import log_uniform, smooth

SHAPE = ROWS, COLUMNS = 80, 512
_RADIUS = np.linspace(0, 1, ROWS, dtype=np.float32)[:, None]
_COLUMN, _ROW = np.meshgrid(np.arange(COLUMNS, dtype=np.float32), np.arange(ROWS, dtype=np.float32))


@dataclass(frozen=True, slots=True)
class IrisStyle:
    """What unrelated irises can share. It says nothing of identity."""

    contrast: float
    collarette: float  # radius, 0 to 1
    pupillary_tone: float  # log brightness inside the collarette
    rim_darkness: float
    outer_richness: float  # dark irises are nearly smooth outside the collarette
    fibres: float
    mottle: float
    crypts: int
    furrows: float
    folds: float = 0.0  # long dark lines that run outwards
    softness: float = 0.0  # in texels: a thick stroma blurs the pattern


@dataclass(frozen=True, slots=True)
class IrisTexture:
    albedo: Floats  # about 1 on average
    relief_mm: Floats


def draw_style(rng: np.random.Generator) -> IrisStyle:
    return IrisStyle(
        contrast=log_uniform(rng, 0.045, 0.22),
        collarette=rng.uniform(0.2, 0.45),
        pupillary_tone=rng.normal(0.0, 0.13),
        rim_darkness=rng.uniform(0.0, 0.45),
        outer_richness=rng.uniform(0.3, 1.1),
        fibres=rng.uniform(0.2, 1.0),
        mottle=rng.uniform(0.35, 1.0),
        crypts=int(log_uniform(rng, 4, 110)),
        furrows=rng.uniform(0, 1) ** 2,
    )


def draw_texture(rng: np.random.Generator, style: IrisStyle) -> IrisTexture:
    zigzag = 0.035 * smooth(rng, (1, COLUMNS), 1, rng.uniform(25, 60)) + 0.03 * smooth(rng, (1, COLUMNS), 1, 7)
    past_collarette = _RADIUS - (style.collarette + zigzag)
    outer = np.clip(past_collarette * 14 + 0.5, 0, 1)
    ridge = np.clip(1 - np.abs(past_collarette) * 14, 0, 1)

    fibres = smooth(rng, SHAPE, rng.uniform(3, 9), rng.uniform(110, 220)) * outer
    fibres += 1.3 * smooth(rng, SHAPE, rng.uniform(5, 12), rng.uniform(60, 130)) * (1 - 0.6 * outer)
    mottle = 0.6 * smooth(rng, SHAPE, rng.uniform(14, 32), rng.uniform(90, 190))
    mottle += 0.55 * smooth(rng, SHAPE, rng.uniform(7, 14), rng.uniform(40, 80))
    mottle += 0.4 * smooth(rng, SHAPE, 4, rng.uniform(10, 26))
    pits = _spots(rng, style.crypts, style.collarette + 0.08, 0.2, rng.uniform(3, 8), rng.uniform(1, 2.2))
    rims = cv2.GaussianBlur(pits, (0, 0), 2.5)
    freckles = cv2.GaussianBlur(_spots(rng, int(rng.integers(12)), 0.65, 0.2, 4, 1.1), (0, 0), 1.3)
    arcs = np.maximum(smooth(rng, SHAPE, 36, 9) - 0.6, 0) * np.clip(_RADIUS * 6 - 3.2, 0, 1)

    richness = 1 + (style.outer_richness - 1) * np.clip(past_collarette * 4, 0, 1)
    richness = richness * (1 + 0.25 * smooth(rng, SHAPE, 2, 8))
    pattern = richness * (0.7 * style.fibres * fibres + style.mottle * mottle) + rng.uniform(0, 1.2) * ridge
    pattern += rng.uniform(1.5, 3.5) * (0.8 * rims - 1.4 * pits) - 1.6 * style.furrows * arcs
    if style.folds:
        lines = np.maximum(smooth(rng, SHAPE, rng.uniform(2, 5), rng.uniform(50, 130)) - 0.7, 0)
        pattern -= 3 * style.folds * lines * np.clip(1.3 - 1.5 * _RADIUS, 0, 1)
    if style.softness:
        pattern = cv2.GaussianBlur(pattern, (0, 0), style.softness) * (1 + 0.2 * style.softness)
    relief = 0.03 * pattern + 0.06 * ridge - 0.1 * rims
    pattern += rng.uniform(-3, 1.5) * freckles

    tone = style.pupillary_tone * (1 - outer) - style.rim_darkness * _RADIUS**4
    ruff = np.clip(1 - _RADIUS * rng.uniform(15, 50), 0, 1) * (0.6 + 0.2 * smooth(rng, (1, COLUMNS), 1, 90))
    albedo = np.exp(style.contrast * pattern + tone - ruff)

    # Bending the straight lattice of the noise makes fibres wander and crypts ragged.
    across = _COLUMN + rng.uniform(0.7, 2.5) * smooth(rng, SHAPE, 9, 50)
    down = np.clip(_ROW + rng.uniform(0.4, 1.2) * smooth(rng, SHAPE, 8, 70), 0, ROWS - 1)
    albedo, relief = (
        cv2.remap(layer.astype(np.float32), across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
        for layer in (albedo, relief * style.contrast / 0.15)
    )
    return IrisTexture(albedo, relief)


def draw_lens_print(rng: np.random.Generator) -> Floats:
    """Opacity of a printed contact lens: dots in a ring. Rows run from the lens's centre to the limbus."""
    pitch = rng.uniform(2.5, 5)
    dots = np.cos(_ROW * 2 * np.pi / pitch) * np.cos(_COLUMN * 2 * np.pi / (COLUMNS / round(300 / pitch)))
    density = (_RADIUS - rng.uniform(0.55, 0.8)) * 7 + 0.5 * smooth(rng, SHAPE, 2, rng.uniform(20, 70))
    opacity: Floats = np.clip(3 * (np.minimum(density, 1.2) - 1 + dots), 0, rng.uniform(0.6, 1))
    return opacity.astype(np.float32)


def _spots(
    rng: np.random.Generator, count: int, radius: float, spread: float, size: float, elongation: float
) -> Floats:
    canvas = np.zeros(SHAPE, np.uint8)
    rows = np.abs(rng.normal(radius, spread, count)) * ROWS
    sizes = size * rng.lognormal(-0.45, 0.45, count)
    for row, extent, (column, depth, turn) in zip(rows, sizes, rng.random((count, 3)), strict=True):
        # Columns crowd together near the pupil, so a spot spans more of them there.
        axes = (1.4 * extent / (0.5 + 0.6 * row / ROWS), 1.4 * extent * elongation)
        shape = ((column * COLUMNS, row), axes, 50 * (turn - 0.5))
        cv2.ellipse(canvas, shape, (90 + 165 * depth,), -1, cv2.LINE_AA)
    return canvas.astype(np.float32) / 255
