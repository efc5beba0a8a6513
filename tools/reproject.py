"""Real iris texture on the simulated headset: python -m tools.reproject DATA OUT

Each image of DATA gives a texture, which is rendered at one gaze point. No two frames of an eye come from the
same image. The frames hold real irises, so keep OUT as private as DATA.
"""

import csv
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np

from edgeiris import InputError
from edgeiris_capture.dataset import MANIFEST, Sample, load_dataset
from edgeiris_capture.frame import Eye
from edgeiris_capture.gaze import GAZE_POINTS, Prompt
from edgeiris_capture.images import read_image, write_png
from edgeiris_capture.parallel import parallel_map
from edgeiris_capture.synthetic.behaviour import Moment, put_on_headset
from edgeiris_capture.synthetic.render import render
from edgeiris_capture.synthetic.texture import COLUMNS, ROWS, IrisTexture
from tools.baselines.strip import detail, polar_strip
from tools.command import run
from tools.identities import locate_iris


def _texture(path: Path) -> IrisTexture:
    """Flat where the photograph hides the iris, and everywhere if it shows none."""
    frame, pattern = read_image(path), np.zeros((ROWS, COLUMNS), np.float32)
    if location := locate_iris(frame):
        # The tissue's angle runs against the picture's.
        pattern = detail(*polar_strip(frame, location, ROWS, COLUMNS), sigma=12)[:, ::-1]
    return IrisTexture(np.exp(np.clip(pattern, -0.6, 0.4)).astype(np.float32), np.zeros_like(pattern))


def _write_eye(root: Path, out: Path, seed: int, job: tuple[int, list[Sample]]) -> list[tuple[str, str, Eye, int]]:
    number, samples = job
    rng, rows = np.random.default_rng([seed, number]), []
    points = np.resize(rng.permutation(GAZE_POINTS), len(samples)).tolist()
    for wearing, (sample, point) in enumerate(zip(samples, points, strict=True)):
        prompt = Prompt.at(point, int(rng.integers(1, 12)))
        moment = Moment(prompt.right_degrees, prompt.up_degrees, prompt.brightness)
        scene = put_on_headset(seed, number, wearing).scene(sample.eye, moment, rng)
        scene = replace(scene, anatomy=replace(scene.anatomy, texture=_texture(root / sample.name)))
        rows.append((f"{number}_{wearing}.png", sample.subject, sample.eye, point))
        write_png(out / rows[-1][0], render(scene)[0])
    return rows


def main(data: Path, out: Path, seed: int = 901) -> None:
    dataset = load_dataset(data)
    out.mkdir(0o700, parents=True, exist_ok=True)
    if any(out.iterdir()):
        raise InputError(f"{out} is not empty")

    def eye_of(sample: Sample) -> tuple[str, str]:
        return sample.subject, sample.eye

    eyes = [list(samples) for _, samples in groupby(sorted(dataset.samples, key=eye_of), eye_of)]
    with (out / MANIFEST).open("w", newline="", encoding="utf-8") as file:
        manifest = csv.writer(file)
        manifest.writerow(("path", "subject", "eye", "gaze"))
        for rows in parallel_map(
            partial(_write_eye, dataset.root, out, seed), enumerate(eyes), len(eyes), "rendering", 4
        ):
            manifest.writerows(rows)


if __name__ == "__main__":
    run(main)
