"""Commands that watch a camera themselves, with no daemon."""

import re
import sys
import zlib
from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click
import msgspec

from edgeiris.cli.options import brightness_option, gaze_option, json_option, numbers
from edgeiris.cli.output import progress, report
from edgeiris.cli.requests import show_progress
from edgeiris.service import protocol
from edgeiris_capture.errors import InputError
from edgeiris_capture.gaze import BRIGHTNESS_LEVELS, GAZE_POINTS, Prompt
from edgeiris_capture.private import in_private_folder

if TYPE_CHECKING:
    from edgeiris.service.config import Config
    from edgeiris_capture.rig import CameraRig


@click.command()
@click.argument("source", required=False)
@click.option("--config", type=Path, help="The daemon's TOML file, to check its cameras as mounted.")
@click.option("--state", type=Path, envvar="EDGEIRIS_STATE", help="A state folder to check.")
@click.option("--seconds", type=click.FloatRange(0.1, 600), default=3.0, help="How long to watch.")
@click.option("--shut", type=click.Choice(["left", "right"]), help="The eye that you hold shut, to find swapped sides.")
@click.option("--picture", "--out", type=Path, help="The PNG to write; by default a new temporary file.")
@json_option
def doctor(
    source: str | None,
    config: Path | None,
    state: Path | None,
    seconds: float,
    shut: Literal["left", "right"] | None,
    picture: Path | None,
    as_json: bool,
) -> None:
    """Will this camera do? Exit status: 0 usable or marginal, 1 unusable.

    SOURCE is a device, an MJPEG URL, feed, simulator, a folder, a video or an image.
    """
    from edgeiris.doctor.checkup import check_up
    from edgeiris.views.overlay import overlay, side_by_side
    from edgeiris_capture.images import write_png

    settings = _settings(config, state, source)
    if config or (settings.source and not settings.source.startswith("replay:")):
        progress("Look into the camera" + (f", and hold your {shut} eye shut." if shut else "."))
    checkup = check_up(settings, seconds, shut)
    if not checkup.best_frames:
        picture = None
    else:
        picture = picture or in_private_folder("doctor.png")
        write_png(picture, side_by_side([overlay(*best) for best in checkup.best_frames]))
    faults = [finding.check for finding in checkup.findings if finding.verdict == checkup.verdict != "usable"]
    report(
        as_json,
        {"verdict": checkup.verdict, "reasons": faults, "findings": checkup.findings, "picture": picture},
        *(f"{finding.verdict:<9}{finding.check}: {finding.detail}" for finding in checkup.findings),
        *([f"picture: {picture}"] if picture else []),
        f"verdict: {checkup.verdict}" + (f" ({', '.join(faults)})" if faults else ""),
    )
    sys.exit(checkup.verdict == "unusable")


@click.command()
@click.argument("folder", type=Path)
@click.option("--subject", required=True, help="Who wears the headset. The same name again is their next wearing.")
@click.option("--source", help="A device, an MJPEG URL, feed or simulator.")
@click.option("--config", type=Path, help="The daemon's TOML file, for its cameras as mounted.")
@click.option("--state", type=Path, envvar="EDGEIRIS_STATE", help="Where a feed's socket lies.")
@click.option("--prompts", type=Path, help="A file or pipe for the app that shows the prompts: one JSON line each.")
@click.option(
    "--eye", type=click.Choice(["left", "right"]), help="Keep this eye only, or say which one the camera sees."
)
@gaze_option
@brightness_option
@click.option("--frames", type=click.IntRange(1, 20), default=5, help="Frames of each eye at each point and level.")
@json_option
def record(
    folder: Path,
    subject: str,
    source: str | None,
    config: Path | None,
    state: Path | None,
    prompts: Path | None,
    eye: Literal["left", "right"] | None,
    gaze: str | None,
    brightness: str | None,
    frames: int,
    as_json: bool,
) -> None:
    """Lead a wearer through nine gaze points and eleven brightness levels, and save the frames with their labels.

    FOLDER is the data set: a new folder, or one that `record` has written.
    """
    from edgeiris.service.sources import rig_without_daemon
    from edgeiris_capture.recorder import Plan, record_wearing

    plan = Plan(subject, numbers(gaze) or GAZE_POINTS, numbers(brightness) or BRIGHTNESS_LEVELS, frames, eye)
    with ExitStack() as stack:
        rig = (
            _simulated(folder, subject)
            if source == "simulator"
            else rig_without_daemon(_settings(config, state, source), stack)
        )
        if not rig:
            raise InputError("pushed frames cannot be recorded; give a camera")
        app = stack.enter_context(prompts.open("ab", buffering=0)) if prompts else None

        def show(prompt: Prompt, share: float) -> None:
            message = protocol.Prompt(**asdict(prompt), progress=round(share, 3))
            if app:
                app.write(msgspec.json.encode(message) + b"\n")
            show_progress(message)
            rig.show(prompt)

        stack.callback(rig.wait_until_released)
        samples = record_wearing(folder, plan, filter(None, stack.enter_context(closing(rig.watch()))), show)
    result = {"folder": folder, "subject": subject, "wearing": samples[0].wearing, "frames": len(samples)}
    report(as_json, result, f"wrote {len(samples)} frames of {subject}, wearing {samples[0].wearing}, to {folder}")


def _simulated(folder: Path, subject: str) -> "CameraRig":
    """Another person for each name, and another fit of the headset for each wearing."""
    from edgeiris_capture.recorder import wearings_of
    from edgeiris_capture.rig import CameraRig
    from edgeiris_capture.synthetic.simulator import Simulator

    return CameraRig({Simulator(zlib.crc32(subject.encode()), wearing=wearings_of(folder, subject)): {}})


def _settings(config: Path | None, state: Path | None, source: str | None) -> "Config":
    """A bare path is a recording."""
    from edgeiris.service.config import load_config

    if source and not re.match(r"(?i)(feed|simulator)$|replay:|v4l2:|https?://|/dev/(?!shm/)", source):
        source = f"replay:{source}"
    return load_config(config, state=state and state.absolute(), source=source)
