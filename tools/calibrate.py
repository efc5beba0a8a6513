"""Fit a model's own thresholds on simulated cameras: python -m tools.calibrate runs/calibration FOLDER"""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import get_args

from edgeiris.evaluation.calibrate import calibrate
from edgeiris.evaluation.evaluate import Settings, impostor_scores
from edgeiris.evaluation.method import MethodChoice
from edgeiris_capture.dataset import MANIFEST, Dataset, load_dataset
from edgeiris_capture.synthetic.recording import write_grid
from edgeiris_capture.synthetic.simulator import Grid
from edgeiris_models.bundle import CALIBRATION_FILE, Calibration, load_model, write_calibration
from tools.camera_sets import Alike, camera_set
from tools.command import run

_HEADSET = Grid(subjects=180, gaze=[3, 7], brightness=[6], frames=1, seed=201)
_CAMERAS = range(201, 205)
_EYES = 480
LEAST_PER_DECADE = 1.0  # steeper than any simulated tail, as a margin for real cameras


def simulated_cameras(work: Path) -> dict[str, Dataset]:
    if not (work / "headset" / MANIFEST).exists():
        write_grid(work / "headset", _HEADSET)
    datasets = {"simulated headset": load_dataset(work / "headset")}
    datasets |= {f"simulated camera {seed}": camera_set(work / str(seed), seed, _EYES, 1) for seed in _CAMERAS}
    for seed, alike in enumerate(2 * get_args(Alike), start=_CAMERAS.stop):
        datasets[f"simulated camera {seed}, alike by {alike}"] = camera_set(work / str(seed), seed, _EYES, 1, alike)
    return datasets


def fit_thresholds(folder: Path, datasets: Mapping[str, Dataset], least_per_decade: float = 0.0) -> None:
    """Writes the folder's calibration."""
    digest = load_model(folder).digest
    with tempfile.TemporaryDirectory() as scratch:
        # A recognizer needs thresholds to load, though scoring never looks at them.
        write_calibration(Path(scratch) / CALIBRATION_FILE, Calibration(digest, [0.1], [1.0], 1.0, {}))
        settings = Settings(method=MethodChoice(model=folder, calibration=Path(scratch)))
        impostors = {name: impostor_scores(dataset, settings) for name, dataset in datasets.items()}
    for name, scores in impostors.items():
        print(name, calibrate(digest, {name: scores}).thresholds)
    write_calibration(folder / CALIBRATION_FILE, calibrate(digest, impostors, least_per_decade))
    print((folder / CALIBRATION_FILE).read_text())


def main(work: Path, folder: Path) -> None:
    fit_thresholds(folder, simulated_cameras(work), LEAST_PER_DECADE)


if __name__ == "__main__":
    run(main)
