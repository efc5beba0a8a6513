"""Commands on images, with no daemon."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from edgeiris.cli.options import (
    backend_option,
    brightness_option,
    calibration_option,
    far_option,
    gaze_option,
    json_option,
    model_option,
    numbers,
)
from edgeiris.cli.output import EXIT_STATUS, far_label, report
from edgeiris_capture.errors import InputError

if TYPE_CHECKING:
    from edgeiris.recognition.recognizer import Reading


@click.command()
@click.argument("folder", type=Path)
@click.option("--subjects", default=1)
@gaze_option
@brightness_option
@click.option("--frames", default=5, help="Frames at each gaze point and level, 1 to 5.")
@click.option("--eye", type=click.Choice(["left", "right", "both"]), default="both")
@click.option("--wearing", default="1", help="Which wearings of the headset, such as 2 or 1,2.")
@click.option("--seed", default=0)
@json_option
def simulate(
    folder: Path,
    subjects: int,
    gaze: str | None,
    brightness: str | None,
    frames: int,
    eye: Literal["left", "right", "both"],
    wearing: str,
    seed: int,
    as_json: bool,
) -> None:
    """Write simulated headset frames and a manifest: 990 frames a subject, unless a subset is chosen.

    FOLDER is a new or empty folder.
    """
    from edgeiris_capture.frame import BOTH_EYES
    from edgeiris_capture.gaze import BRIGHTNESS_LEVELS, GAZE_POINTS
    from edgeiris_capture.synthetic.recording import write_grid
    from edgeiris_capture.synthetic.simulator import Grid

    points, levels = numbers(gaze) or GAZE_POINTS, numbers(brightness) or BRIGHTNESS_LEVELS
    eyes = BOTH_EYES if eye == "both" else (eye,)
    grid = Grid(subjects, numbers(wearing) or (1,), points, levels, frames, eyes, seed)
    counts = write_grid(folder, grid)
    kinds = ", ".join(f"{count} {kind}" for kind, count in counts.items())
    result = {"folder": folder, "frames": len(grid), **counts}
    report(as_json, result, f"wrote {len(grid)} simulated frames to {folder}: {kinds}")


@click.command()
@click.argument("image", type=Path)
@click.option("--picture", "--out", type=Path, help="Write a PNG with the ellipses and mask.")
@model_option
@json_option
def inspect(image: Path, picture: Path | None, model: Path | None, as_json: bool) -> None:
    """Show what the gate makes of one image."""
    from edgeiris.recognition.recognizer import Recognizer
    from edgeiris.views.overlay import overlay
    from edgeiris_capture.images import read_image, write_png

    frame = read_image(image)
    reading = Recognizer(model=model).read(frame)
    if picture:
        if picture.exists() and picture.samefile(image):
            raise InputError("the picture would overwrite the image")
        write_png(picture, overlay(frame, reading))
    lines = [reading.quality.summary]
    if reading.location:
        for name, part in (("iris", reading.location.iris), ("pupil", reading.location.pupil)):
            lines.append(f"{name:<11}{2 * part.major:.0f} x {2 * part.minor:.0f} px at {part.x:.0f}, {part.y:.0f}")
        lines += [f"{name:<11}{score:.2f}" for name, score in reading.quality.scores.items()]
    report(as_json, described(reading), *lines)


@click.command()
@click.argument("a", type=Path)
@click.argument("b", type=Path)
@far_option
@model_option
@calibration_option
@backend_option
@json_option
def compare(
    a: Path, b: Path, far: float, model: Path | None, calibration: Path | None, backend: str | None, as_json: bool
) -> None:
    """Score two images. Exit status: 0 match, 1 no match, 3 the gate refused one."""
    from edgeiris.recognition.recognizer import Recognizer
    from edgeiris_capture.images import read_image

    frames = read_image(a), read_image(b)
    recognizer = Recognizer(backend, model=model, calibration=calibration)
    threshold, measured = recognizer.threshold(far), recognizer.thresholds.measured_down_to
    first, second = (recognizer.read(frame, gate=False) for frame in frames)
    score = recognizer.compare(first.template, second.template) if first.template and second.template else 0.0
    usable = first.quality.usable and second.quality.usable
    outcome = "retry" if not usable else "accept" if score >= threshold else "reject"
    result = {"score": score, "match": outcome == "accept", "threshold": threshold, "far": far}
    verdict = {"accept": "match", "reject": "no match", "retry": "refused"}[outcome]
    report(
        as_json,
        {**result, "far_extrapolated": far < measured, "a": described(first), "b": described(second)},
        f"{verdict}: score {score:.2f}, threshold {threshold:.2f} at {far_label(far, measured)}",
        f"{a}: {first.quality.summary}",
        f"{b}: {second.quality.summary}",
    )
    sys.exit(EXIT_STATUS[outcome])


def described(reading: "Reading") -> dict[str, object]:
    quality, location = reading.quality, reading.location
    return {
        "usable": quality.usable,
        "normal": quality.normal,
        "reasons": quality.reasons,
        "degradations": quality.degradations if location else (),
        "scores": quality.scores,
        "box": reading.box,
        "iris": location and location.iris,
        "pupil": location and location.pupil,
    }
