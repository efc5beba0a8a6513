"""Write the simulator's grid as a data set: images, and a manifest with the truth."""

import csv
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path

from edgeiris_capture.arrays import Grey
from edgeiris_capture.dataset import MANIFEST, SCORE_COLUMNS, grid_name
from edgeiris_capture.errors import InputError
from edgeiris_capture.images import encode_png
from edgeiris_capture.parallel import parallel_map
from edgeiris_capture.scores import SHUT_BELOW, degradations
from edgeiris_capture.synthetic.render import render
from edgeiris_capture.synthetic.scene import Scene
from edgeiris_capture.synthetic.simulator import Grid, Shot
from edgeiris_capture.synthetic.truth import Truth

Photograph = Callable[[Scene], tuple[Grey, Truth]]


def write_grid(folder: Path, grid: Grid, photograph: Photograph = render) -> dict[str, int]:
    """Returns how many frames were normal, degraded and shut."""
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        raise InputError(f"{folder} is not empty")
    counts = {"normal": 0, "degraded": 0, "shut": 0}
    with (folder / MANIFEST).open("w", newline="", encoding="utf-8") as file:
        manifest = csv.writer(file, lineterminator="\n")
        for number, row in enumerate(
            parallel_map(partial(_write_shot, folder, photograph), grid, len(grid), "rendering")
        ):
            if number == 0:
                manifest.writerow(row)
            manifest.writerow(row.values())
            counts[str(row["quality"])] += 1
    return counts


def _write_shot(folder: Path, photograph: Photograph, shot: Shot) -> dict[str, object]:
    scene = shot.scene()
    image, truth = photograph(scene)
    name = grid_name(f"{shot.subject:03}", shot.eye, shot.gaze, shot.brightness, shot.index, shot.wearing)
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(encode_png(image))

    scores = {name: round(score, 3) for name, score in truth.scores.items()}
    quality = "shut" if scores["eyelid"] < SHUT_BELOW else "degraded" if degradations(scores) else "normal"
    labels = ("subject", "eye", "gaze", "brightness", "index", "wearing", "timestamp_ns")
    row: dict[str, object] = {"path": name, **{label: getattr(shot, label) for label in labels}}
    row |= {"quality": quality, **{SCORE_COLUMNS[name]: score for name, score in scores.items()}}
    for part, values in (("iris", truth.iris), ("pupil", truth.pupil)):
        row |= {f"{part}_{key}": round(value, 3) for key, value in asdict(values).items()}
    return row | {"yaw": round(scene.pose.yaw, 2), "pitch": round(scene.pose.pitch, 2)}
