"""What the commands share: options, and output. Results go to stdout, as text or JSON. Progress goes to stderr."""

import dataclasses
import json
import re
import sys
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from edgeiris_capture.errors import InputError

BAD_CALL = 2
EXIT_STATUS = {"accept": 0, "reject": 1, "retry": 3, "locked": 4}

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Far = Annotated[float, typer.Option(help="False accept rate.")]
Model = Annotated[Path | None, typer.Option(help="A model folder, in place of the shipped one.")]
Backend = Annotated[str | None, typer.Option(help="onnx or litert.  [default: $EDGEIRIS_BACKEND, or onnx]")]
Calibration = Annotated[Path | None, typer.Option(help="Thresholds from `edgeiris calibrate`.")]
Data = Annotated[
    Path,
    typer.Argument(help="A folder of SUBJECT/{L,R}/FILE, a pattern such as {subject}_{eye}_*.png, or a CSV manifest."),
]
Gaze = Annotated[str | None, typer.Option(help="Gaze points from 1 to 9, such as 1,4-6.")]
Brightness = Annotated[str | None, typer.Option(help="Brightness levels from 1 to 11, such as 1-3,11.")]
State = Annotated[Path, typer.Option(envvar="EDGEIRIS_STATE", help="The daemon's state folder.")]


def numbers(text: str | None) -> list[int] | None:
    if text is None:
        return None
    spans = [re.fullmatch(r"\s*([0-9]{1,4})\s*(?:-\s*([0-9]{1,4})\s*)?", part) for part in text.split(",")]
    ranges = [range(int(span[1]), int(span[2] or span[1]) + 1) if span else range(0) for span in spans]
    if not all(ranges):
        raise InputError(f"{text!r} is not a list of numbers such as 1,4-6")
    return sorted(set().union(*ranges))


def printable(text: str) -> str:
    """On one line, and with nothing that a terminal would obey."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def report(as_json: bool, result: object, *lines: str) -> None:
    if as_json:
        print(json.dumps(result, default=_fields))
    else:
        print(*map(printable, lines), sep="\n")


def progress(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)


def far_label(far: float, measured_down_to: float) -> str:
    return f"FAR {far:g}" + (" (extrapolated)" if far < measured_down_to else "")


def _fields(value: object) -> object:
    if isinstance(value, msgspec.Struct):
        return msgspec.structs.asdict(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    return str(value)
