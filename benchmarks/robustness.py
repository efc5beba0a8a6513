"""Errors against iris width, JPEG quality and wrong ellipses: python -m benchmarks.robustness WORK DATA"""

import zlib
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.spoiled import compress, shrink, spoiled_copy
from benchmarks.suite import TEST_SEED, Trial, real_trials, simulator_trials
from edgeiris import Recognizer
from edgeiris.evaluation.evaluate import Settings, evaluate
from edgeiris.evaluation.method import MethodChoice
from edgeiris.recognition.crop import Pyramid
from edgeiris.recognition.locate import Location
from edgeiris_capture.dataset import load_dataset
from edgeiris_capture.geometry import Ellipse
from tools.command import run

_WIDTHS_PX = (40, 50, 60, 80, 100, 140, 200)
_JPEG_QUALITIES = (10, 20, 30, 50, 70, 90)
_DISTURBANCE = 0.05


class Disturbed(Recognizer):
    """Each ellipse is moved along each axis, and each axis is stretched, by up to 5% of that axis."""

    def _locate(self, frame: Pyramid, near: Ellipse | None = None) -> Location | None:
        if (found := super()._locate(frame, near)) is None:
            return None
        rng = np.random.default_rng(zlib.crc32(found.maps.tobytes()))
        return replace(found, iris=_disturb(rng, found.iris), pupil=_disturb(rng, found.pupil))


def _disturb(rng: np.random.Generator, ellipse: Ellipse) -> Ellipse:
    errors = rng.uniform(-_DISTURBANCE, _DISTURBANCE, 4)
    x, y = ellipse.stretch @ errors[:2] + (ellipse.x, ellipse.y)
    stretched = replace(ellipse, x=x, y=y, major=ellipse.major * (1 + errors[2]), minor=ellipse.minor * (1 + errors[3]))
    return stretched.mapped(np.eye(2, 3))  # which sorts the axes again


def _row(title: str, trial: Trial, work: Path, factory: str | None = None) -> str:
    result = evaluate(trial.dataset, Settings(trial.protocols, MethodChoice(factory), trial.max_pairs, cache=work))
    rates = result.summary.protocols[trial.protocols[0]]
    impostors = result.table.of(result.pools[trial.protocols[0]].impostors)
    errors = f"{100 * rates.frr_at_far['1e-4']:.2f} ({rates.points['1e-4'].false_rejects} of {rates.genuine_pairs})"
    return f"| {title} | {errors} | {(impostors >= Recognizer().threshold(1e-4)).sum()} of {rates.impostor_pairs} |"


def main(work: Path, data: Path) -> None:
    iitd = load_dataset(data / "iitd")
    iitd = replace(iitd, samples=[sample for sample in iitd.samples if not sample.name.startswith("042/L")])
    spoils = {f"{width} px": partial(shrink, width) for width in _WIDTHS_PX}
    spoils |= {f"JPEG {quality}": partial(compress, quality) for quality in _JPEG_QUALITIES}
    print("| Images | FRR at 1e-4, % | False accepts at threshold(1e-4) |\n| --- | --- | --- |")
    for name, spoil in spoils.items():
        copy = spoiled_copy(iitd, work / str(TEST_SEED) / name, spoil, TEST_SEED)
        print(_row(name, Trial(name, copy, ["any"]), work), flush=True)
    for trial in (*real_trials(data, work, quick=False)[::3], simulator_trials(work, quick=False)[1]):
        fewer = Trial(trial.name, trial.dataset, ["any"])
        print(_row(trial.name, fewer, work), flush=True)
        print(_row(f"{trial.name}, disturbed", fewer, work, "benchmarks.robustness:Disturbed"), flush=True)


if __name__ == "__main__":
    run(main)
