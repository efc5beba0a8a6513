"""The command that fits thresholds."""

from pathlib import Path
from typing import Annotated

import typer

from edgeiris.cli.output import Data, Json, Model, report

_CALIBRATION_PAIRS = 1_000_000  # for each side


def calibrate(
    data: Data,
    out: Annotated[Path, typer.Option(help="The file to write.")] = Path("calibration.json"),
    model: Model = None,
    as_json: Json = False,
) -> None:
    """Fit thresholds to a camera, from labelled images of many eyes."""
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
