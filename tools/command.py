"""Run a tool as a command."""

import sys
from collections.abc import Callable

import typer

from edgeiris_capture.errors import InputError


def run(main: Callable[..., None]) -> None:
    """Bad input is one line and status 2, as it is for `edgeiris`."""
    try:
        typer.run(main)
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
