"""Scenes for training: far more varied than the simulator's one headset."""

from dataclasses import replace

import numpy as np

from edgeiris_capture.geometry import Ellipse
from edgeiris_capture.synthetic.anatomy import Anatomy, draw_anatomy
from edgeiris_capture.synthetic.headset import FRAME_SIZE, Rig, wear_headset
from edgeiris_capture.synthetic.noise import log_uniform
from edgeiris_capture.synthetic.scene import IRIS_CENTRE, Camera, Lighting, Pose, Scene, Sensor, camera_axes, direction
from edgeiris_capture.synthetic.texture import draw_lens_print, draw_style
from edgeiris_capture.synthetic.truth import true_ellipses

_STEEPEST_DEGREES = 72


def varied_anatomy(rng: np.random.Generator) -> Anatomy:
    folds, softness = np.maximum(rng.uniform((-1, -2), (1, 2.4)), 0).tolist()
    anatomy = draw_anatomy(rng, replace(draw_style(rng), folds=folds, softness=softness))
    sclera = rng.uniform(0.65, 1.35)
    lids = anatomy.lids
    if rng.random() < 0.25:  # Wide open, as people hold their eyes for a desk camera.
        lids = replace(lids, upper=rng.uniform(5, 7.5), lower=rng.uniform(5.5, 7.5))
    if rng.random() < 0.35:  # Dark, dense lashes that hang over the eye.
        lids = replace(
            lids,
            lash_tone=rng.uniform(0, 0.15),
            lash_droop=rng.uniform(0, 1.0),
            lash_count=int(rng.uniform(110, 260)),
            lash_sweep=rng.normal(0, 0.45),
            thickness=rng.uniform(0.5, 1.3),
        )
    return replace(
        anatomy,
        lids=lids,
        sclera_albedo=sclera,
        iris_albedo=sclera * (rng.uniform(0.3, 0.75) if rng.random() < 0.8 else rng.uniform(0.7, 1.02)),
        skin_grain=log_uniform(rng, 0.015, 0.14),
        relief=log_uniform(rng, 0.6, 4),
        limbal_glow=max(rng.uniform(-0.15, 0.3), 0),
        lens_print=draw_lens_print(rng) if rng.random() < 0.04 else None,
    )


def varied_rig(rng: np.random.Generator, mirrored: bool) -> Rig:
    if rng.random() < 0.3:
        return wear_headset(rng, mirrored)
    head_on = rng.random() < 0.65
    off_axis = abs(rng.normal(0, 10)) if head_on else rng.uniform(20, 55)
    towards = direction(off_axis, rng.uniform(0, 360) if head_on else rng.uniform(-25, 205))
    distance = log_uniform(rng, 30, 300 if head_on else 70)
    roll = rng.normal(0, 6) if head_on else rng.uniform(-50, 50)
    camera = Camera(IRIS_CENTRE + distance * towards, camera_axes(towards, roll, mirrored), 500, (0, 0), 1, 1)
    return Rig(camera, varied_lighting(rng, camera), Sensor(vignette=max(rng.normal(0, 0.7), 0)))


def varied_lighting(rng: np.random.Generator, camera: Camera) -> Lighting:
    distance = float(np.linalg.norm(camera.position - IRIS_CENTRE))
    if rng.random() < 0.35:  # A ring around a headset's lens.
        count, tilt = rng.integers(6, 15), rng.uniform(25, 65)
        turns = rng.uniform(0, 360) + np.arange(count) * 360 / count + rng.normal(0, 4, count)
        leds = np.array([IRIS_CENTRE + 32 * direction(tilt + rng.normal(0, 2), turn) for turn in turns])
        glint_radius = rng.uniform(0.1, 0.28)
    else:
        leds = camera.position + rng.normal(0, distance * log_uniform(rng, 0.05, 0.6), (rng.integers(5), 3))
        glint_radius = log_uniform(rng, 0.12, 0.55)
    glasses = rng.random() < 0.2
    lamp = camera.position + rng.normal(0, 0.25 * distance, 3)
    lamp[2] = max(lamp[2], 26)
    haze = rng.uniform(0, 0.8) if rng.random() < 0.25 else 0.0
    return Lighting(
        lamp=lamp,
        aim=IRIS_CENTRE + rng.normal(0, 5, 3),
        beam=rng.uniform(0, 5),
        ambient=log_uniform(rng, 0.03, 1),
        iris_level=rng.uniform(0.12, 0.64) / (1 + haze),
        pupil_level=log_uniform(rng, 0.02, 0.3) if rng.random() < 0.7 else rng.uniform(0.3, 0.7),
        lid_shadow=rng.uniform(0, 0.6),
        leds=leds,
        glint_radius=glint_radius,
        streaks=int(rng.integers(1, 7)) if glasses else 0,
        haze=haze,
        frame_rim=glasses and rng.random() < 0.4,
        surroundings=max(rng.uniform(-4, 7), 0),
        side_light=rng.normal(0.15, 0.3),
        lash_shadow=max(rng.uniform(-0.3, 0.45), 0),
        seed=int(rng.integers(1 << 62)),
    )


def varied_sensor(rng: np.random.Generator, iris_radius_px: float, vignette: float) -> Sensor:
    blur = iris_radius_px * (log_uniform(rng, 0.004, 0.02) if rng.random() < 0.8 else rng.uniform(0.02, 0.045))
    return Sensor(
        defocus_px=max(blur, 0.5),
        motion_px=iris_radius_px * rng.uniform(0.02, 0.14) if rng.random() < 0.1 else 0.0,
        motion_angle=rng.uniform(0, 180),
        vignette=vignette,
        black_level=rng.uniform(0, 0.03),
        gamma=log_uniform(rng, 0.65, 1.3),
        noise=log_uniform(rng, 0.002, 0.022),
        sharpening=rng.uniform(0.3, 2.2) if rng.random() < 0.3 else 0.0,
        jpeg_quality=int(rng.integers(35, 95)) if rng.random() < 0.3 else None,
        seed=int(rng.integers(1 << 62)),
    )


def varied_pose(rng: np.random.Generator, camera: Camera, pupil_radius: float) -> Pose:
    towards = (camera.position - IRIS_CENTRE) / np.linalg.norm(camera.position - IRIS_CENTRE)
    spread = rng.choice([3.0, 11.0, 16.0])
    while True:
        pose = Pose(
            yaw=float(np.clip(rng.normal(0, spread), -35, 35)),
            pitch=float(np.clip(rng.normal(0, 0.8 * spread), -25, 25)),
            torsion=rng.normal(0, 2),
            pupil_radius=float(np.clip(pupil_radius, 0.8, 3.9)),
            openness=rng.uniform(0.9, 1.15) if rng.random() < 0.75 else rng.uniform(0.5, 0.9),
        )
        if pose.rotation[:, 2] @ towards > np.cos(np.radians(_STEEPEST_DEGREES)):
            return pose


def framed(scene: Scene, iris_radius_px: float, iris_at: tuple[float, float], size: tuple[int, int]) -> Scene:
    """The same view, with the iris this large and in this place in a frame of this width and height."""
    iris, _ = true_ellipses(scene)
    camera, zoom = scene.camera, iris_radius_px / iris.major
    centre = (iris_at[0] + zoom * (camera.centre_px[0] - iris.x), iris_at[1] + zoom * (camera.centre_px[1] - iris.y))
    camera = replace(camera, focal_px=camera.focal_px * zoom, centre_px=centre, width=size[0], height=size[1])
    return replace(scene, camera=camera)


def shrunk(scene: Scene, iris_radius_px: float) -> Scene:
    """The eye and a little around it, as if cut from the frame and scaled down."""
    side, sensor = round(3 * iris_radius_px), scene.sensor
    zoom = min(iris_radius_px / true_ellipses(scene)[0].major, 1)
    sensor = replace(
        sensor, defocus_px=zoom * sensor.defocus_px, motion_px=zoom * sensor.motion_px, noise=zoom * sensor.noise
    )
    return replace(
        framed(scene, iris_radius_px, (side / 2, side / 2), (side, side)), sensor=replace(sensor, vignette=0)
    )


def whole_frame(rng: np.random.Generator) -> Scene:
    """An eye somewhere in a frame, at no more than the resolution that the locator can use."""
    rig = varied_rig(rng, mirrored=rng.random() < 0.5)
    pose = varied_pose(rng, rig.camera, log_uniform(rng, 1.0, 3.8))
    if rng.random() < 0.1:
        pose = replace(pose, openness=max(rng.uniform(-0.2, 0.45), 0))
    scene = Scene(varied_anatomy(rng), pose, rig.camera, rig.lighting, rig.sensor)
    radius = rng.uniform(28, 52)
    if rig.camera.width == FRAME_SIZE:
        iris, _ = true_ellipses(scene)
        zoom = min(radius / iris.major, 0.5)
        radius, size = iris.major * zoom, (round(FRAME_SIZE * zoom),) * 2
        place = tuple(rng.normal((iris.x * zoom, iris.y * zoom), 0.05 * size[0]))
    else:
        share = log_uniform(rng, 0.13, 0.8)
        long_side = min(round(2 * radius / share), 340)
        radius = share * long_side / 2
        short_side = max(round(long_side * rng.choice([1, 0.75, 0.75, 0.625, 0.56])), round(1.8 * radius))
        size = (long_side, short_side) if rng.random() < 0.7 else (short_side, long_side)
        place = tuple(np.clip(rng.normal(0.5, 0.15, 2), 0.06, 0.94) * size)
    return replace(framed(scene, radius, place, size), sensor=varied_sensor(rng, radius, rig.sensor.vignette))


def close_views(rng: np.random.Generator, anatomy: Anatomy, count: int) -> list[Scene]:
    """One eye before one camera, at several poses, framed closely."""
    rig = varied_rig(rng, mirrored=rng.random() < 0.5)
    radius, pupil = log_uniform(rng, 36, 105), log_uniform(rng, 1.2, 3.1)
    sensor = varied_sensor(rng, radius, vignette=0)
    views, pupil_spread = [], rng.choice([0.14, 0.4])
    for _ in range(count):
        roll = np.radians(rng.normal(0, 4))
        rolled = np.array([[np.cos(roll), np.sin(roll), 0], [-np.sin(roll), np.cos(roll), 0], [0, 0, 1]])
        camera = replace(rig.camera, axes=rolled @ rig.camera.axes)
        lighting = rig.lighting if rng.random() < 0.6 else varied_lighting(rng, camera)
        size = radius * rng.lognormal(0, 0.08)
        if rng.random() < 0.3:
            sensor = varied_sensor(rng, size, vignette=0)
        scene = Scene(
            anatomy,
            varied_pose(rng, camera, pupil * rng.lognormal(0, pupil_spread)),
            camera,
            replace(lighting, seed=int(rng.integers(1 << 62))),
            replace(sensor, seed=int(rng.integers(1 << 62))),
        )
        side = round(2.6 * size)
        # Now and then the frame's edge cuts the iris.
        place = side / 2 + rng.normal(0, (0.35 if rng.random() < 0.1 else 0.02) * size, 2)
        views.append(framed(scene, size, (place[0], place[1]), (side, side)))
    return views


def as_located(rng: np.random.Generator, ellipse: Ellipse, error: float) -> Ellipse:
    """With errors like the locator's, of this share of its size."""
    linear = np.eye(2) * rng.lognormal(0, error) + rng.normal(0, 0.7 * error, (2, 2))
    centre = np.array([ellipse.x, ellipse.y])
    return ellipse.mapped(np.c_[linear, centre - linear @ centre + rng.normal(0, error * ellipse.minor, 2)])
