"""Everything that decides one rendered frame. Lengths are in mm and angles in degrees."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from edgeiris_capture.arrays import Floats
from edgeiris_capture.synthetic.anatomy import Anatomy

IRIS_CENTRE = np.array([0.0, 0.0, 10.5])  # at rest


@dataclass(frozen=True, slots=True)
class Camera:
    position: Floats
    axes: Floats  # rows: right, down, forward
    focal_px: float
    centre_px: tuple[float, float]
    width: int
    height: int

    def project(self, points: Floats) -> Floats:
        """Points (..., 3) as x and y in pixels, and depth."""
        local: Floats = (points - self.position) @ self.axes.T
        local[..., :2] = local[..., :2] * (self.focal_px / np.maximum(local[..., 2:], 1e-3)) + self.centre_px
        return local


@dataclass(frozen=True, slots=True)
class Pose:
    yaw: float = 0.0
    pitch: float = 0.0
    torsion: float = 0.0  # beyond what Listing's law gives
    pupil_radius: float = 2.0
    openness: float = 1.0  # 0 is shut

    @property
    def rotation(self) -> Floats:
        """Eye to head. By Listing's law the eye turns about an axis in the frontal plane."""
        turn, _ = cv2.Rodrigues(np.radians([-self.pitch, self.yaw, 0.0]))
        twist, _ = cv2.Rodrigues(np.radians([0.0, 0.0, self.torsion]))
        rotation: Floats = turn @ twist
        return rotation


@dataclass(frozen=True, slots=True)
class Lighting:
    lamp: Floats  # position
    aim: Floats  # the point that its beam is centred on
    beam: float  # 0 floods; higher is narrower
    ambient: float
    iris_level: float  # mean brightness of the iris; 1 saturates
    pupil_level: float  # relative to the iris
    lid_shadow: float
    leds: Floats  # (n, 3), each makes a glint
    glint_radius: float
    streaks: int = 0  # reflections in glasses
    haze: float = 0.0
    frame_rim: bool = False  # of glasses
    surroundings: float = 0.0  # brightness of the face and lashes that the cornea mirrors, relative to the iris
    side_light: float = 0.0  # how much brighter the iris is on the lamp's side
    lash_shadow: float = 0.0
    seed: int = 0  # places the streaks


@dataclass(frozen=True, slots=True)
class Sensor:
    defocus_px: float = 0.8
    motion_px: float = 0.0
    motion_angle: float = 0.0
    vignette: float = 0.0
    black_level: float = 0.0
    gamma: float = 1.0
    noise: float = 0.006
    sharpening: float = 0.0
    jpeg_quality: int | None = None
    fixed_noise: float = 0.0  # spread of the pixels' gains
    dust: int = 0  # specks
    unit: int = 0  # places both, the same in each frame of one camera
    seed: int = 0

    @property
    def blur_px(self) -> float:
        """Sigma of the point spread along its widest direction."""
        return math.sqrt(self.defocus_px**2 + self.motion_px**2 / 12)


@dataclass(frozen=True, slots=True)
class Scene:
    anatomy: Anatomy
    pose: Pose
    camera: Camera
    lighting: Lighting
    sensor: Sensor


def direction(off_axis: float, azimuth: float) -> Floats:
    """A unit vector tilted from straight ahead, towards x at azimuth 0 and downwards at 90."""
    tilt, turn = math.radians(off_axis), math.radians(azimuth)
    return np.array([math.sin(tilt) * math.cos(turn), -math.sin(tilt) * math.sin(turn), math.cos(tilt)])


def camera_axes(towards_camera: Floats, roll: float, mirrored: bool) -> Floats:
    """Axes of a camera that looks back along `towards_camera`, level with the head but for `roll`."""
    x, y, z = towards_camera
    swing = np.array([-y, x, 0.0]) * (math.acos(z) / max(math.hypot(x, y), 1e-9))
    swung, _ = cv2.Rodrigues(swing)
    rolled, _ = cv2.Rodrigues(np.radians([0.0, 0.0, -roll]))
    axes: Floats = (swung @ rolled).T * np.array([[-1.0 if mirrored else 1.0], [-1.0], [-1.0]])
    return axes
