import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from edgeiris_capture.geometry import Ellipse, invert, map_points

POINTS = 720
places = st.floats(-500, 500)
ellipses = st.builds(
    lambda x, y, major, aspect, angle: Ellipse(x, y, major, major * aspect, angle),
    places,
    places,
    st.floats(5, 300),
    st.floats(0.2, 1),
    st.floats(-1.5, 1.5),
)
affines = st.builds(
    lambda shape, turn: np.c_[shape.stretch @ rotation(turn) / 50, (shape.x, shape.y)], ellipses, st.floats(0, 6)
)


def rotation(turn):
    return np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])


def assert_same(a, b):
    assert np.allclose((a.x, a.y), (b.x, b.y), atol=0.002 * a.major)
    assert np.allclose(a.stretch, b.stretch, atol=0.002 * a.major)


@given(ellipses)
def test_an_ellipse_is_found_again_from_its_outline(ellipse):
    assert_same(ellipse, Ellipse.around(ellipse.outline(POINTS)))


@given(ellipses, affines)
def test_mapping_an_ellipse_maps_its_points(ellipse, affine):
    mapped = ellipse.mapped(affine)
    on_circle = (map_points(affine, ellipse.outline(POINTS)) - (mapped.x, mapped.y)) @ np.linalg.inv(mapped.stretch)
    assert np.allclose(np.linalg.norm(on_circle, axis=1), 1, atol=1e-4)
    assert_same(ellipse, mapped.mapped(invert(affine)))


@given(ellipses)
def test_the_box_touches_the_outline(ellipse):
    outline = ellipse.outline(POINTS)
    assert np.allclose(ellipse.box, [*outline.min(axis=0), *outline.max(axis=0)], atol=0.02)


@given(ellipses)
def test_to_circle_undoes_the_stretch(ellipse):
    assert np.allclose(ellipse.to_circle @ ellipse.stretch, np.eye(2))
