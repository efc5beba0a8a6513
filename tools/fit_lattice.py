"""Fit where the iris's tissue lies, given its two ellipses: python -m tools.fit_lattice FOLDER"""

from pathlib import Path

import numpy as np
import typer

from edgeiris.recognition.lattice import ANGLES, RADII, pose_terms
from edgeiris_capture.arrays import Floats
from edgeiris_capture.synthetic.noise import log_uniform
from edgeiris_capture.synthetic.scene import Scene
from edgeiris_capture.synthetic.truth import tissue_pixels, true_ellipses
from edgeiris_models.bundle import LATTICE_FILE
from tools.scenes import as_located, varied_anatomy, varied_pose, varied_rig

_VIEWS = 8  # of each eye
_RIDGE = 0.5


def _example(rng: np.random.Generator, scene: Scene) -> tuple[Floats, Floats]:
    iris, pupil = true_ellipses(scene)
    # The limbus is the less certain edge, so the fit learns to lean on the pupil.
    iris, pupil = as_located(rng, iris, 0.035), as_located(rng, pupil, 0.015)
    # Rows run down the picture, and a mirrored camera reverses the way round once more.
    sense = -np.sign(np.linalg.det(scene.camera.axes))

    def tissue(turn: float) -> Floats:
        pixels = tissue_pixels(scene, RADII.ravel(), sense * (ANGLES.ravel() - turn))
        points: Floats = (pixels - (iris.x, iris.y)) @ iris.to_circle
        return points

    # The ellipses cannot show torsion, so take it out. The matcher searches for it.
    points = tissue(0.0) @ (1, 1j)
    return pose_terms(iris, pupil), tissue(float(np.angle(points @ np.exp(-1j * ANGLES.ravel())))).ravel()


def main(folder: Path, eyes: int = 1500, seed: int = 3) -> None:
    rng, examples = np.random.default_rng(seed), []
    for _ in range(eyes):
        anatomy = varied_anatomy(rng)
        for _ in range(_VIEWS):
            rig = varied_rig(rng, mirrored=rng.random() < 0.5)
            pose = varied_pose(rng, rig.camera, log_uniform(rng, 1.0, 3.8))
            examples.append(_example(rng, Scene(anatomy, pose, rig.camera, rig.lighting, rig.sensor)))
    terms, points = (np.array(column, np.float64) for column in zip(*examples, strict=True))
    weights = np.linalg.solve(terms.T @ terms + _RIDGE * np.eye(terms.shape[1]), terms.T @ points)
    print(f"residual {np.sqrt(np.mean((terms @ weights - points) ** 2)):.4f} iris radii")
    folder.mkdir(parents=True, exist_ok=True)
    np.save(folder / LATTICE_FILE, weights.astype(np.float32))


if __name__ == "__main__":
    typer.run(main)
