"""Options that several commands take."""

import re
from pathlib import Path

import click

from edgeiris.decision.defaults import DEFAULT_FAR
from edgeiris_capture.errors import InputError

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
far_option = click.option("--far", default=DEFAULT_FAR, help="False accept rate.")
model_option = click.option("--model", type=Path, help="A model folder, in place of the shipped one.")
backend_option = click.option("--backend", help="onnx or litert.  [default: $EDGEIRIS_BACKEND, or onnx]")
calibration_option = click.option("--calibration", type=Path, help="Thresholds from `edgeiris calibrate`.")
data_argument = click.argument("data", type=Path)
state_option = click.option(
    "--state", type=Path, required=True, envvar="EDGEIRIS_STATE", help="The daemon's state folder."
)
gaze_option = click.option("--gaze", help="Gaze points from 1 to 9, such as 1,4-6.")
brightness_option = click.option("--brightness", help="Brightness levels from 1 to 11, such as 1-3,11.")


def numbers(text: str | None) -> list[int] | None:
    if text is None:
        return None
    spans = [re.fullmatch(r"\s*([0-9]{1,4})\s*(?:-\s*([0-9]{1,4})\s*)?", part) for part in text.split(",")]
    ranges = [range(int(span[1]), int(span[2] or span[1]) + 1) if span else range(0) for span in spans]
    if not all(ranges):
        raise InputError(f"{text!r} is not a list of numbers such as 1,4-6")
    return sorted(set().union(*ranges))
