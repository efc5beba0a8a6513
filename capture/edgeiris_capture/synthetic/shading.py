"""Light on the skin, the sclera and the iris."""

import math
from typing import NamedTuple

import numpy as np

from edgeiris_capture.arrays import Floats
from edgeiris_capture.jit import jit
from edgeiris_capture.synthetic.optics import Optics, Vector, along, cornea_normal, dot, hit_eye, iris_coordinates, unit

_SCLERA_MAP_PX_PER_MM = 9.0
_SOFT_LENS_RADIUS = 7.0


class Lamp(NamedTuple):
    position: Vector
    heading: Vector
    beam: float
    ambient: float
    power: float


class Surfaces(NamedTuple):
    iris: float  # albedos
    pupil: float
    sclera: float
    lid_shadow: float
    lens_turn: float  # radians
    mirrored: float  # radiance of the surroundings
    side_light: float
    limbal_glow: float


@jit
def light_at(lamp: Lamp, point: Vector, normal: Vector) -> float:
    offset = along(lamp.position, point, -1.0)
    towards = unit(*offset)
    beam = math.exp(-lamp.beam * (1 + dot(towards, lamp.heading)))
    # Near-infrared light scatters deep in tissue, so it wraps around.
    facing = max(dot(normal, towards) + 0.45, 0.0) / 1.45
    return lamp.power * (beam * facing + lamp.ambient) / dot(offset, offset)


@jit
def light_mesh(lamp: Lamp, vertices: Floats, normals: Floats) -> Floats:
    light = np.empty(len(vertices))
    for index in range(len(vertices)):
        point, normal = vertices[index], normals[index]
        light[index] = light_at(lamp, (point[0], point[1], point[2]), (normal[0], normal[1], normal[2]))
    return light


@jit
def _turned(matrix: Floats, v: Vector) -> Vector:
    return (
        matrix[0, 0] * v[0] + matrix[0, 1] * v[1] + matrix[0, 2] * v[2],
        matrix[1, 0] * v[0] + matrix[1, 1] * v[1] + matrix[1, 2] * v[2],
        matrix[2, 0] * v[0] + matrix[2, 1] * v[1] + matrix[2, 2] * v[2],
    )


@jit
def _ramp(value: float) -> float:
    share = min(max(value + 0.5, 0.0), 1.0)
    return share * share * (3 - 2 * share)


@jit
def _bilinear(table: Floats, row: float, column: float) -> float:
    """Rows are clamped and columns wrap; their number is a power of two."""
    rows, columns = table.shape
    row = min(max(row, 0.0), rows - 1.001)
    top, left = int(row), math.floor(column)
    down, across = row - top, column - left
    left, right = left & (columns - 1), (left + 1) & (columns - 1)
    upper = table[top, left] + across * (table[top, right] - table[top, left])
    lower = table[top + 1, left] + across * (table[top + 1, right] - table[top + 1, left])
    return float(upper + down * (lower - upper))


@jit
def _polar(table: Floats, radius: float, angle: float) -> float:
    return _bilinear(table, radius * (table.shape[0] - 1), angle * table.shape[1] / (2 * math.pi))


@jit
def _lid_shadow(margins: Floats, point: Vector, strength: float) -> float:
    sideways = min(max(2 * (point[0] - margins[0, -1]) / (margins[0, 0] - margins[0, -1]) - 1, -1.0), 1.0)
    along_lid = math.acos(sideways) / math.pi * (margins.shape[1] - 1.001)
    column = int(along_lid)
    share = along_lid - column
    above = max(margins[1, column] * (1 - share) + margins[1, column + 1] * share - point[1], 0.0)
    below = max(point[1] - margins[2, column] * (1 - share) - margins[2, column + 1] * share, 0.0)
    from_lids = (1 - strength / (1 + above * above)) * (1 - 0.6 * strength / (1 + 6 * below * below))
    return float(from_lids * (1 - strength * min(3 * sideways**6, 1.0)))


@jit
def _mirror_image(eye: Optics, point: Vector, ray: Vector, to_head: Floats, surroundings: Floats) -> float:
    """What the cornea mirrors. It stays with the head while the iris turns, and is strongest at grazing angles."""
    normal = cornea_normal(eye, point)
    cosine = -dot(normal, ray)
    x, y, z = _turned(to_head, along(ray, normal, 2 * cosine))
    fresnel = 0.025 + 0.975 * (1 - cosine) ** 5
    return min(fresnel, 0.12) * _polar(surroundings, math.sqrt(max(1 - z, 0.0) / 2), math.atan2(y, x))


@jit
def draw_eye(
    eye: Optics,
    surfaces: Surfaces,
    lamp: Lamp,
    origin: Vector,
    pixel_to_ray: Floats,
    to_head: Floats,
    margins: Floats,
    sclera_map: Floats,
    lens_print: Floats,
    surroundings: Floats,
    depth: Floats,
    layers: Floats,
) -> None:
    """Fill `layers` wherever the eye is nearer than the skin. The camera and lamp are in the eye's frame.

    The layers are: radiance less the iris's, the factor on the iris's pattern, iris radius,
    iris angle, the share of the pixel that is bare eye, and the opacity of a printed lens.
    """
    height, width = depth.shape
    to_lamp = unit(*lamp.position)
    for y in range(height):
        for x in range(width):
            through = _turned(pixel_to_ray, (float(x), float(y), 1.0))
            ray = unit(*through)
            distance, on_cornea = hit_eye(eye, origin, ray)
            if distance == math.inf:
                if depth[y, x] == np.inf:  # The corner of the eye, beyond the ball.
                    flesh = along(origin, ray, math.sqrt(dot(origin, origin)))
                    layers[0, y, x] = 0.4 * light_at(lamp, flesh, (0.0, 0.0, 1.0))
                continue
            if distance / dot(through, ray) >= depth[y, x]:
                continue
            point = along(origin, ray, distance)
            shadow = _lid_shadow(margins, _turned(to_head, point), surfaces.lid_shadow)
            reach = math.sqrt((point[0] / eye.limbus_width) ** 2 + (point[1] / eye.limbus_height) ** 2)
            clear = _ramp((1 - reach) * eye.limbus_width / eye.limbus_softness / 1.4) if on_cornea else 0.0
            veins = _bilinear(sclera_map, (point[1] + 14) * _SCLERA_MAP_PX_PER_MM, point[0] * _SCLERA_MAP_PX_PER_MM)
            radiance = (1 - clear) * surfaces.sclera * veins * light_at(lamp, point, unit(*point))
            gain = ink = 0.0
            if clear > 0:
                radius, angle = iris_coordinates(eye, point, ray)
                light = clear * light_at(lamp, (point[0], point[1], eye.root_z), (0.0, 0.0, 1.0))
                lamp_side = (point[0] * to_lamp[0] + point[1] * to_lamp[1]) / eye.limbus_width
                light *= math.exp(surfaces.side_light * lamp_side)
                # Light that entered the sclera leaks out around the cornea's rim.
                radiance += light * surfaces.limbal_glow * math.exp(-7 * max(1 - reach, 0.0))
                if surfaces.mirrored:
                    radiance += clear * surfaces.mirrored * _mirror_image(eye, point, ray, to_head, surroundings)
                tissue = _ramp(radius * 30)
                radiance += light * (1 - tissue) * surfaces.pupil
                gain = light * tissue * surfaces.iris
                layers[2, y, x], layers[3, y, x] = radius, angle
            if len(lens_print) > 1:
                if reach < 1.04:
                    ink = _polar(lens_print, reach, math.atan2(point[1], point[0]) + surfaces.lens_turn)
                    printed = 0.45 * surfaces.iris * light_at(lamp, point, (0.0, 0.0, 1.0))
                    radiance, gain = radiance + ink * (printed - radiance), gain * (1 - ink)
                radiance *= 1 - 0.2 * _ramp(0.5 - 6 * abs(math.hypot(point[0], point[1]) - _SOFT_LENS_RADIUS))
            layers[0, y, x], layers[1, y, x] = radiance * shadow, gain * shadow
            layers[4, y, x], layers[5, y, x] = 1.0, ink


@jit
def add_iris(
    radiance: Floats,
    gain: Floats,
    radii: Floats,
    angles: Floats,
    albedo: Floats,
    relief: Floats,
    view: tuple[float, float],
    lamp: tuple[float, float],
) -> None:
    """Add the pattern. `view` and `lamp` are slopes over the iris: they give parallax and relief shading."""
    for y in range(radiance.shape[0]):
        for x in range(radiance.shape[1]):
            if gain[y, x] <= 0:
                continue
            radius, angle = radii[y, x], angles[y, x]
            cos, sin = math.cos(angle), math.sin(angle)
            per_radius, per_angle = 1 / 3.9, 1 / (2 + 3.9 * max(radius, 0.0))  # in 1/mm
            height = _polar(relief, radius, angle)
            uphill = _polar(
                relief,
                radius + 0.1 * per_radius * (lamp[0] * cos + lamp[1] * sin),
                angle + 0.1 * per_angle * (lamp[1] * cos - lamp[0] * sin),
            )
            seen = _polar(
                albedo,
                radius - height * per_radius * (view[0] * cos + view[1] * sin),
                angle - height * per_angle * (view[1] * cos - view[0] * sin),
            )
            radiance[y, x] += gain[y, x] * seen * max(1 + 4 * (height - uphill), 0.3)
