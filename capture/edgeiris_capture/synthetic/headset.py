"""A camera like that of the ImmerIris headset: close, well off axis, rolled, and lit from beside the lens."""

from dataclasses import dataclass, replace

import numpy as np

from edgeiris_capture.synthetic.scene import IRIS_CENTRE, Camera, Lighting, Sensor, camera_axes, direction

FRAME_SIZE = 640
_FOCAL_PX = 510.0


@dataclass(frozen=True, slots=True)
class Rig:
    camera: Camera
    lighting: Lighting
    sensor: Sensor


def wear_headset(rng: np.random.Generator, mirrored: bool) -> Rig:
    """One eye's camera, as the headset happens to sit this time."""
    off_axis, azimuth = float(np.clip(rng.normal(42, 4.5), 31, 53)), rng.normal(40, 5)
    distance = float(np.clip(rng.normal(29, 3), 23, 39))
    towards = direction(off_axis, azimuth)
    target = IRIS_CENTRE + 4.2 * direction(90 + off_axis, azimuth) + rng.normal((-2.6, -1.0, 0), 1.4)
    centre = (FRAME_SIZE - 1) / 2
    camera = Camera(
        position=target + distance * towards,
        axes=camera_axes(towards, rng.normal(40, 4), mirrored),
        focal_px=_FOCAL_PX,
        centre_px=(centre, centre),
        width=FRAME_SIZE,
        height=FRAME_SIZE,
    )
    leds = [IRIS_CENTRE + 24 * direction(off_axis + 14, azimuth + turn) for turn in (-25, 55)]
    lighting = Lighting(
        lamp=IRIS_CENTRE + (distance - 2) * direction(off_axis - 7, azimuth + 16),
        aim=target + rng.normal((-2, -3, 0), 2),
        beam=rng.uniform(1.5, 5),
        ambient=0.03,
        iris_level=rng.uniform(0.27, 0.44),
        pupil_level=rng.uniform(0.08, 0.18),
        lid_shadow=rng.uniform(0.25, 0.5),
        leds=np.array(leds),
        glint_radius=rng.uniform(0.22, 0.4),
        seed=int(rng.integers(1 << 62)),
    )
    sensor = Sensor(defocus_px=rng.uniform(0.9, 1.7), vignette=rng.uniform(1.1, 1.8), black_level=0.02, noise=0.012)
    surroundings, side_light, lash_shadow = rng.uniform((2, 0, 0.05), (8, 0.6, 0.3)).tolist()
    lighting = replace(lighting, surroundings=surroundings, side_light=side_light, lash_shadow=lash_shadow)
    return Rig(camera, lighting, sensor)
