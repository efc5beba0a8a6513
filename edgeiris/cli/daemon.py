"""Commands that run a daemon."""

import logging
import signal
import sys
import tempfile
import threading
import time
from pathlib import Path

import click

from edgeiris.cli.options import backend_option, calibration_option, json_option, model_option
from edgeiris.cli.output import progress, report

_SWITCH_SECONDS = 0.0005  # so that a busy worker does not hold up the sockets' thread


@click.command()
@click.option("--state", type=Path, envvar="EDGEIRIS_STATE", help="The folder for the store and the sockets.")
@click.option("--source", help="/dev/v4l/by-id/NAME, http://URL, feed, replay:PATH, simulator or push.")
@click.option("--config", type=Path, help="A TOML file. Options override it.")
@click.option("--far", type=float, help="False accept rate of an attempt.  [default: 1e-6]")
@click.option("--presence/--no-presence", default=None, help="Identify whoever puts the headset on.  [default: no]")
@model_option
@calibration_option
@backend_option
def serve(
    state: Path | None,
    source: str | None,
    config: Path | None,
    far: float | None,
    presence: bool | None,
    model: Path | None,
    calibration: Path | None,
    backend: str | None,
) -> None:
    """Run the daemon until SIGTERM or Ctrl-C."""
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())

    import cv2
    from msgspec.structs import replace

    from edgeiris.service import daemon
    from edgeiris.service.config import load_config

    settings = load_config(config, state=state and state.absolute(), source=source, far=far, presence=presence)
    settings = replace(
        settings, model=settings.model.overridden(folder=model, calibration=calibration, backend=backend)
    )
    logging.basicConfig(level=logging.INFO, format="%(levelname)s %(message)s")
    sys.setswitchinterval(_SWITCH_SECONDS)
    cv2.setNumThreads(settings.model.threads)
    daemon.serve(settings, stop)


@click.command()
@backend_option
@json_option
def demo(backend: str | None, as_json: bool) -> None:
    """Enrol a simulated person, then let them in and keep a stranger out. Needs no files."""
    progress("Starting a daemon on the simulator. The first run compiles for a while.")
    from edgeiris.service.client import Client
    from edgeiris.service.config import Config, ModelSettings
    from edgeiris.service.daemon import serving
    from edgeiris_capture.rig import CameraRig
    from edgeiris_capture.synthetic.simulator import Simulator

    wearer = Simulator(subject=1)
    steps: list[dict[str, object]] = []
    lines = []

    def record(step: str, outcome: str, started: float) -> None:
        seconds = time.monotonic() - started
        steps.append({"step": step, "outcome": outcome, "seconds": round(seconds, 3)})
        lines.append(f"{step:<26}{outcome:<10}{seconds:5.2f} s")

    model, rig = ModelSettings(backend=backend), CameraRig({wearer: {}})
    with tempfile.TemporaryDirectory() as folder, serving(Config(state=Path(folder), model=model), rig):
        client, started = Client(folder), time.monotonic()
        client.enroll("owner")
        record("owner, nine gaze points", "enrolled", started)
        for step, wearer.subject in (("owner, at a new wearing", 1), ("stranger", 2)):
            started = time.monotonic()
            record(step, client.verify("owner", timeout_ms=20_000).outcome, started)
    note = "Simulated eyes. The times include rendering them."
    report(as_json, {"simulated": True, "steps": steps}, *lines, note)
    sys.exit([step["outcome"] for step in steps[1:]] != ["accept", "reject"])
