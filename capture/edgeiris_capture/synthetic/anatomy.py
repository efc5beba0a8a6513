"""What stays the same about one eye.

Lengths are in mm from the eyeball's centre: x along the lids, y up, z out of the face.
"""

from dataclasses import dataclass

import numpy as np

from edgeiris_capture.arrays import Floats
from edgeiris_capture.synthetic.noise import log_uniform
from edgeiris_capture.synthetic.texture import IrisStyle, IrisTexture, draw_style, draw_texture


@dataclass(frozen=True, slots=True)
class Globe:
    radius: float
    cornea_radius: float
    asphericity: float
    limbus_width: float  # half of it
    limbus_height: float
    limbus_softness: float
    chamber_depth: float  # from the cornea's apex to the iris's root
    iris_bow: float  # how far the iris rises from root to centre
    pupil_offset: tuple[float, float]
    pupil_drift: tuple[float, float]  # per mm of pupil radius
    pupil_ovality: float
    uneven_stretch: float
    phase: float  # turns the ovality and the stretch


@dataclass(frozen=True, slots=True)
class Lids:
    half_width: float
    shift: float  # of the opening along x
    upper: float  # height of the margin when relaxed
    lower: float
    tilt: float
    skew: float
    pointedness: float
    thickness: float
    crease: float  # distance from the upper margin
    crease_depth: float
    brow: float  # how far brow and cheek stand out
    cheek: float
    nose: float
    blotches: float
    waterline: float  # brightness where the lid meets the eye
    lash_count: int
    lash_length: float
    lower_lash_share: float
    lash_width: float
    lash_droop: float
    lash_sweep: float  # sideways
    lash_tone: float
    clumping: float  # mascara


@dataclass(frozen=True, slots=True)
class Anatomy:
    globe: Globe
    lids: Lids
    style: IrisStyle
    texture: IrisTexture
    iris_albedo: float  # the skin's is 1
    sclera_albedo: float
    skin_grain: float
    seed: int  # places each lash, pore and vein
    relief: float  # scales the texture's depth
    limbal_glow: float
    lens_print: Floats | None = None


def draw_anatomy(rng: np.random.Generator, style: IrisStyle | None = None) -> Anatomy:
    style = style or draw_style(rng)
    globe, lids, texture = _draw_globe(rng), draw_lids(rng), draw_texture(rng, style)
    iris, sclera, grain = rng.uniform((0.3, 0.65, 0.02), (0.52, 0.95, 0.07)).tolist()
    seed = int(rng.integers(1 << 62))
    relief, glow = np.random.default_rng(seed).uniform((1.5, 0), (4, 0.3)).tolist()
    return Anatomy(globe, lids, style, texture, iris, sclera, grain, seed, relief, glow)


def draw_lids(rng: np.random.Generator) -> Lids:
    mascara = rng.random() < 0.18
    return Lids(
        half_width=rng.uniform(12.3, 14.8),
        shift=rng.uniform(0.3, 2.3),
        upper=rng.uniform(3.4, 5.8),
        lower=rng.uniform(4.8, 6.6),
        tilt=rng.normal(0, 0.06),
        skew=rng.normal(0, 0.15),
        pointedness=rng.uniform(1.3, 2.0),
        thickness=rng.uniform(0.9, 1.7),
        crease=rng.uniform(2, 6),
        crease_depth=rng.uniform(0, 0.55),
        brow=rng.uniform(9, 14),
        cheek=rng.uniform(8, 12),
        nose=rng.uniform(0, 1.2),
        blotches=rng.uniform(0.04, 0.2),
        waterline=rng.uniform(0.25, 0.9),
        lash_count=int(rng.uniform(60, 170)),
        lash_length=rng.uniform(3.5, 7) * (1.2 if mascara else 1),
        lower_lash_share=rng.uniform(0.3, 0.7),
        lash_width=log_uniform(rng, 0.07, 0.13) * (1.5 if mascara else 1),
        lash_droop=rng.normal(-0.1, 0.35),
        lash_sweep=rng.normal(0, 0.25),
        lash_tone=rng.uniform(0.02, 0.1) if mascara else rng.uniform(0.08, 0.45),
        clumping=rng.uniform(0.5, 0.95) if mascara else rng.uniform(0, 0.5),
    )


def _draw_globe(rng: np.random.Generator) -> Globe:
    limbus = float(np.clip(rng.normal(5.9, 0.2), 5.4, 6.4))
    return Globe(
        radius=rng.uniform(11.6, 12.4),
        cornea_radius=float(np.clip(rng.normal(7.8, 0.25), 7.3, 8.5)),
        asphericity=rng.uniform(-0.45, -0.1),
        limbus_width=limbus,
        limbus_height=limbus * rng.uniform(0.93, 1.0),
        limbus_softness=rng.uniform(0.3, 1.05),
        chamber_depth=float(np.clip(rng.normal(3.6, 0.25), 3.1, 4.2)),
        iris_bow=rng.uniform(0, 0.55),
        pupil_offset=(rng.normal(0, 0.17), rng.normal(0.05, 0.13)),
        pupil_drift=(rng.normal(0, 0.05), rng.normal(0, 0.05)),
        pupil_ovality=rng.uniform(0, 0.035),
        uneven_stretch=rng.normal(0.05, 0.07),
        phase=rng.uniform(0, 2 * np.pi),
    )
