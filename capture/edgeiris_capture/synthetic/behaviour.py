"""A simulated person in the headset, at one instant."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from edgeiris_capture.frame import BOTH_EYES, Eye
from edgeiris_capture.gaze import Prompt
from edgeiris_capture.synthetic.anatomy import Anatomy, draw_anatomy
from edgeiris_capture.synthetic.headset import Rig, wear_headset
from edgeiris_capture.synthetic.scene import Pose, Scene

PUPIL_GAIN = 9  # A pupil uses 1 / (1 + PUPIL_GAIN * brightness²) of its range.
_SLIP_MM = 0.15  # of the headset on the face
_BLINK_SHARE = 0.12  # of the time, with the lids on their way included
_SACCADE_SHARE = 0.1
_LAPSE_SHARE = 0.12  # looking beside the prompt


@dataclass(frozen=True, slots=True)
class Moment:
    """What both eyes share at one instant."""

    right_degrees: float
    up_degrees: float
    brightness: float  # that the pupils have settled to
    openness: float = 1.0
    motion_px: float = 0.0
    pupil_scale: float = 1.0


@dataclass(frozen=True, slots=True)
class Wearing:
    """One person, from putting the headset on to taking it off."""

    anatomy: dict[Eye, Anatomy]
    rigs: dict[Eye, Rig]
    pupil_range: tuple[float, float]  # radii, in the brightest and the darkest light
    squint: float

    def scene(self, eye: Eye, moment: Moment, rng: np.random.Generator, unrest: float = 1.0) -> Scene:
        """`unrest` scales what differs by chance between two instants. It is small for neighbours in a stream."""
        rig, (narrow, wide) = self.rigs[eye], self.pupil_range
        settled = (narrow + (wide - narrow) / (1 + PUPIL_GAIN * moment.brightness**2)) * moment.pupil_scale
        pose = Pose(
            yaw=moment.right_degrees * (1 if eye == "left" else -1),
            pitch=moment.up_degrees,
            torsion=rng.normal(0, 0.7 * unrest),
            pupil_radius=settled * rng.lognormal(0, 0.03 * unrest),
            openness=moment.openness * (1 - self.squint * moment.brightness),
        )
        lighting = replace(rig.lighting, iris_level=rig.lighting.iris_level * (0.9 + 0.2 * moment.brightness))
        sensor = replace(
            rig.sensor, motion_px=moment.motion_px, motion_angle=rng.uniform(0, 180), seed=int(rng.integers(1 << 62))
        )
        slipped = replace(rig.camera, position=rig.camera.position + rng.normal(0, _SLIP_MM * unrest, 3))
        return Scene(self.anatomy[eye], pose, slipped, lighting, sensor)


@lru_cache(maxsize=4)
def put_on_headset(seed: int, subject: int, wearing: int) -> Wearing:
    person, fit = np.random.default_rng([seed, subject]), np.random.default_rng([seed, subject, 1, wearing])
    left = draw_anatomy(person)
    # A person's eyes are alike in all but the pattern of the iris and the place of each lash.
    other = draw_anatomy(person, left.style)
    right = replace(left, texture=other.texture, seed=other.seed)
    narrow = person.uniform(1.1, 1.8)
    wide, squint, glasses = (
        min(narrow + person.uniform(1.0, 2.5), 3.4),
        0.5 * person.random() ** 3,
        person.random() < 0.1,
    )
    rigs = {eye: wear_headset(fit, mirrored=eye == "right") for eye in BOTH_EYES}
    if glasses:
        rigs = {eye: replace(rig, lighting=replace(rig.lighting, streaks=2)) for eye, rig in rigs.items()}
    arousal = fit.lognormal(0, 0.06)
    return Wearing({"left": left, "right": right}, rigs, (narrow * arousal, min(wide * arousal, 3.5)), squint)


def looking_at(prompt: Prompt, rng: np.random.Generator) -> Moment:
    """A random instant of fixating a prompt, which may catch a lapse, a blink or a saccade."""
    right, up = rng.normal((prompt.right_degrees, prompt.up_degrees), 9 if rng.random() < _LAPSE_SHARE else 1.5)
    moment = Moment(right, up, prompt.brightness, openness=rng.normal(1, 0.04))
    event = rng.random()
    if event < _BLINK_SHARE:
        return replace(moment, openness=max(rng.uniform(-0.35, 0.8), 0), motion_px=rng.uniform(0, 5))
    if event < _BLINK_SHARE + _SACCADE_SHARE:
        return replace(moment, motion_px=rng.uniform(5, 17))
    return moment
