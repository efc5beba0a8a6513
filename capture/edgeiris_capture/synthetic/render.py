"""Render a scene. The iris's pattern goes in last, so that one stage can show several irises."""

from dataclasses import dataclass

import cv2
import numpy as np

from edgeiris_capture.arrays import Floats, Grey
from edgeiris_capture.geometry import Ellipse
from edgeiris_capture.synthetic import overlays
from edgeiris_capture.synthetic.face import Face, build_face
from edgeiris_capture.synthetic.maps import sclera_map, skin_grain, surroundings_map
from edgeiris_capture.synthetic.optics import REFRACTIVE_INDEX, Optics, Vector, optics_of, unit
from edgeiris_capture.synthetic.raster import GRAIN_SIZE, draw_skin
from edgeiris_capture.synthetic.scene import IRIS_CENTRE, Scene
from edgeiris_capture.synthetic.sensor import expose, vignette
from edgeiris_capture.synthetic.shading import Lamp, Surfaces, add_iris, draw_eye, light_at, light_mesh
from edgeiris_capture.synthetic.texture import COLUMNS, IrisTexture
from edgeiris_capture.synthetic.truth import Truth, in_eye_frame, true_ellipses

_NO_LENS = np.zeros((1, 1), np.float32)
_GRAIN_PX_PER_MM = 14


@dataclass(frozen=True, slots=True)
class Stage:
    """A lit scene that lacks only the iris's pattern."""

    scene: Scene
    truth: Truth
    radiance: Floats
    iris_gain: Floats

    def photograph(self, texture: IrisTexture) -> Grey:
        scene, truth = self.scene, self.truth
        # A pixel covers several texels of a small iris.
        texels = 0.3 * COLUMNS / (4 * truth.iris.major)
        albedo = cv2.GaussianBlur(texture.albedo, (0, 0), texels)
        view, lamp = (_slope(scene, position) for position in (scene.camera.position, scene.lighting.lamp))
        radiance = self.radiance.copy()
        relief = np.float32(scene.anatomy.relief) * texture.relief_mm
        add_iris(radiance, self.iris_gain, truth.radius, truth.angle, albedo, relief, view, lamp)
        return expose(radiance, scene.sensor)


def render(scene: Scene) -> tuple[Grey, Truth]:
    stage = build_stage(scene)
    return stage.photograph(scene.anatomy.texture), stage.truth


def build_stage(scene: Scene) -> Stage:
    anatomy, camera, lighting = scene.anatomy, scene.camera, scene.lighting
    eye = optics_of(anatomy.globe, scene.pose.pupil_radius)
    face = build_face(anatomy.lids, eye, scene.pose, anatomy.seed)
    iris, pupil = true_ellipses(scene)
    px_per_mm = iris.major / eye.limbus_width
    radiance, gain, radius, angle, bare, ink = _draw_surfaces(scene, eye, face)

    lashes = overlays.hair_cover(scene, face, px_per_mm)
    if lighting.lash_shadow:
        shade = 1 - np.float32(lighting.lash_shadow) * overlays.hair_shadow(scene, lashes, px_per_mm)
        radiance *= shade
        gain *= shade
    if lighting.frame_rim:
        lashes = np.maximum(lashes, overlays.glasses_rim(scene, iris))
    reflections = overlays.glints(scene, eye, face, bare, px_per_mm)
    if lighting.streaks:
        reflections += overlays.glasses_streaks(scene, iris)
    # Hairs are lit like whatever is around them.
    surroundings = cv2.blur(radiance + gain, (int(2 * px_per_mm) | 1,) * 2)
    radiance += lashes * (anatomy.lids.lash_tone * np.minimum(surroundings, 1.6) - radiance)
    radiance += reflections + np.float32(lighting.haze * lighting.iris_level)
    gain *= 1 - lashes
    if scene.sensor.vignette:
        falloff = vignette(scene.sensor, camera.height, camera.width, iris.x, iris.y)
        radiance *= falloff
        gain *= falloff

    exposed = ((radius > 0) & _inside(iris, camera.height, camera.width)).astype(np.float32)
    glare = (reflections + gain > np.minimum(gain + 0.8 * lighting.iris_level, 1.05)).astype(np.float32)
    truth = Truth(iris, pupil, scene.sensor.blur_px, radius, angle, exposed, lashes, glare, ink)
    return Stage(scene, truth, radiance, gain)


def _draw_surfaces(scene: Scene, eye: Optics, face: Face) -> Floats:
    anatomy, camera, lighting, rotation = scene.anatomy, scene.camera, scene.lighting, scene.pose.rotation
    lamp = _lamp(scene)
    layers = np.zeros((6, camera.height, camera.width), np.float32)
    layers[2] = np.nan
    depth = np.full((camera.height, camera.width), np.inf, np.float32)

    light = light_mesh(lamp, face.vertices.reshape(-1, 3) @ rotation, face.normals.reshape(-1, 3) @ rotation)
    brightness = light.reshape(face.albedo.shape) * face.albedo
    grain_place = (face.vertices[..., :2] + 200) * _GRAIN_PX_PER_MM + anatomy.seed % GRAIN_SIZE
    mesh = np.concatenate([camera.project(face.vertices), brightness[..., None], grain_place], axis=-1)
    draw_skin(mesh, 1 + np.float32(anatomy.skin_grain) * skin_grain(), layers[0], depth)

    (centre_x, centre_y), focal = camera.centre_px, camera.focal_px
    to_ray = np.array([[1 / focal, 0, -centre_x / focal], [0, 1 / focal, -centre_y / focal], [0, 0, 1]])
    surfaces = Surfaces(
        iris=float(anatomy.iris_albedo),
        pupil=float(anatomy.iris_albedo * lighting.pupil_level),
        sclera=float(anatomy.sclera_albedo),
        lid_shadow=float(lighting.lid_shadow),
        lens_turn=float(lighting.seed % 360),
        mirrored=float(lighting.surroundings * lighting.iris_level),
        side_light=float(lighting.side_light),
        limbal_glow=float(anatomy.limbal_glow * anatomy.sclera_albedo),
    )
    draw_eye(
        eye,
        surfaces,
        lamp,
        in_eye_frame(scene, camera.position),
        np.ascontiguousarray(rotation.T @ camera.axes.T @ to_ray),
        rotation,
        face.margins,
        sclera_map(anatomy.seed % 16),
        _NO_LENS if anatomy.lens_print is None else anatomy.lens_print,
        surroundings_map(anatomy.seed, lighting.seed),
        depth,
        layers,
    )
    return layers


def _lamp(scene: Scene) -> Lamp:
    """The lamp in the eye's frame, as strong as it takes to bring the iris to its level."""
    lighting = scene.lighting
    heading = unit(*in_eye_frame(scene, lighting.aim - lighting.lamp))
    lamp = Lamp(in_eye_frame(scene, lighting.lamp), heading, float(lighting.beam), float(lighting.ambient), 1.0)
    # Half for where the eye looks now and half for rest, as a slow exposure control would.
    now = light_at(lamp, (0.0, 0.0, float(IRIS_CENTRE[2])), (0.0, 0.0, 1.0))
    ahead: Vector = in_eye_frame(scene, np.array([0.0, 0.0, 1.0]))
    at_rest = light_at(lamp, in_eye_frame(scene, IRIS_CENTRE), ahead)
    return lamp._replace(power=float(2 * lighting.iris_level / scene.anatomy.iris_albedo / (now + at_rest)))


def _slope(scene: Scene, position: Floats) -> tuple[float, float]:
    """Sideways travel per mm of depth, under the cornea, of a ray towards `position`."""
    x, y, _ = (value / REFRACTIVE_INDEX for value in unit(*in_eye_frame(scene, position - IRIS_CENTRE)))
    rise = (1 - x * x - y * y) ** 0.5
    return x / rise, y / rise


def _inside(ellipse: Ellipse, height: int, width: int) -> Floats:
    mask = np.zeros((height, width), np.uint8)
    outline = ellipse.outline(64)
    cv2.fillConvexPoly(mask, np.round(outline * 16).astype(np.int32), (1,), shift=4)
    return mask.view(bool)
