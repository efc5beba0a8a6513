import numpy as np

from edgeiris.recognition.deformation import _GRID, _homography, _through


def test_a_noisy_still_is_fitted_out_to_its_rim():
    rng, worst = np.random.default_rng(0), 0
    for _ in range(1000):
        # Most points crowd on the lashes, as they do in a frame.
        points = rng.permutation(_GRID[(_GRID[:, 0] < 60) | (rng.random(len(_GRID)) < 0.1)])
        fitted = _homography(points, points + rng.normal(0, 0.2, points.shape).astype(np.float32))
        worst = max(worst, (np.hypot(*(_through(fitted, points) - points).T) > 0.5).mean())
    assert worst < 0.1
