"""The command that fits thresholds."""

from pathlib import Path

import click

from edgeiris.cli.options import data_argument, json_option, model_option
from edgeiris.cli.output import report

_CALIBRATION_PAIRS = 1_000_000  # for each side


@click.command()
@data_argument
@click.option("--out", type=Path, default=Path("calibration.json"), help="The file to write.")
@model_option
@json_option
def calibrate(data: Path, out: Path, model: Path | None, as_json: bool) -> None:
    """Fit thresholds to a camera, from labelled images of many eyes.

    DATA is a folder of SUBJECT/{L,R}/FILE, a pattern such as {subject}_{eye}_*.png, or a CSV manifest.
    """
    from edgeiris.evaluation import calibrate as fitting
    from edgeiris.evaluation.cache import default_folder
    from edgeiris.evaluation.evaluate import Settings, impostor_scores
    from edgeiris.evaluation.method import MethodChoice
    from edgeiris.recognition.recognizer import Recognizer
    from edgeiris_capture.dataset import load_dataset
    from edgeiris_models.bundle import write_calibration

    dataset, shipped = load_dataset(data), Recognizer(model=model)
    impostors = impostor_scores(
        dataset, Settings(method=MethodChoice(model=model), max_pairs=_CALIBRATION_PAIRS, cache=default_folder())
    )
    # A small sample says little about the tail, so it never gets a gentler one than the model came with.
    fitted = fitting.calibrate(shipped.model, {"own": impostors}, shipped.thresholds.tail_per_decade)
    write_calibration(out, fitted)
    points = zip(fitted.fars, fitted.thresholds, strict=True)
    report(
        as_json,
        fitted,
        *(f"FAR {far:<8g}threshold {score:.2f}, was {shipped.threshold(far):.2f}" for far, score in points),
        f"{len(impostors):,} impostor pairs reach FAR {fitted.fars[-1]:g}; anything lower is extrapolated",
        f"wrote {out}; use it with `edgeiris serve --calibration`",
    )
