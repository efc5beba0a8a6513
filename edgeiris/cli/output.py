"""Results go to stdout, as text or JSON. Progress goes to stderr."""

import dataclasses
import json
import sys

import msgspec

BAD_CALL = 2
EXIT_STATUS = {"accept": 0, "reject": 1, "retry": 3, "locked": 4}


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
