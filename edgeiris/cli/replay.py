"""The command that plays a recording through the pipeline."""

import sys
from pathlib import Path

import click

from edgeiris.cli.images import described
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
from edgeiris.cli.output import EXIT_STATUS, far_label, progress, report
from edgeiris_capture.errors import InputError
from edgeiris_capture.private import create_private, in_private_folder


@click.command()
@click.argument("source", type=Path)
@click.option("--enroll", type=Path, help="The owner's recording. By default, the first half of SOURCE.")
@click.option("--html", "--out", type=Path, help="The page to write; by default a new temporary file.")
@click.option("--page/--no-page", default=True, help="Write the page. It shows the irises.")
@gaze_option
@brightness_option
@click.option("--realtime/--no-realtime", default=False, help="Play at the recorded rate, not flat out.")
@far_option
@model_option
@calibration_option
@backend_option
@json_option
def replay(
    source: Path,
    enroll: Path | None,
    html: Path | None,
    page: bool,
    gaze: str | None,
    brightness: str | None,
    realtime: bool,
    far: float,
    model: Path | None,
    calibration: Path | None,
    backend: str | None,
    as_json: bool,
) -> None:
    """Play a recording through the pipeline: a line for each frame, the decision, and a page that explains it.

    SOURCE is a folder of images, a video, or simulator.
    """
    from edgeiris.evaluation.replaying import Step, replay_recording, replay_wearer
    from edgeiris.recognition.recognizer import Recognizer
    from edgeiris.views.viewer import Viewer
    from edgeiris_capture.replay import Replay, Selection

    if html and (html.suffix.lower() not in (".html", ".htm") or not html.parent.is_dir() or not page):
        raise InputError(f"{html}: a page's name must end in .html, in a folder that exists, and without --no-page")
    simulated = str(source) == "simulator" and not source.exists()
    if simulated and (gaze or brightness or realtime):
        raise InputError("--gaze, --brightness and --realtime are for recordings")
    played = None if simulated else Replay(source, realtime, Selection(numbers(gaze), numbers(brightness)))
    owner = Replay(enroll, paced=False) if enroll else None
    recognizer = Recognizer(backend, model=model, calibration=calibration)
    recognizer.threshold(far)  # Refuse a bad rate before the work.
    viewer, frames = Viewer(recognizer, far) if page else None, []

    def show(step: Step) -> None:
        name, eye = step.sample.name, step.frame.eye
        if viewer:
            viewer.add(step)
        if as_json:
            frames.append({"name": name, "eye": eye, "role": step.role, "score": step.score} | described(step.reading))
        else:
            score = "" if step.score is None else f"score {step.score:.2f}"
            report(False, None, f"{name}  {eye}  {step.role}  {step.reading.quality.summary}  {score}".rstrip())

    if played:
        result = replay_recording(recognizer, played, owner, far, show)
    else:
        from edgeiris_capture.synthetic.simulator import Simulator

        result = replay_wearer(recognizer, Simulator(), owner, far, show)
    if corrupt := played.corrupt_frames if played else 0:
        progress(f"skipped {corrupt} corrupt frames")
    if viewer:
        with create_private(html := html or in_private_folder("replay.html")) as file:
            title = "a simulated wearer" if simulated else source.resolve().name
            file.writelines(part.encode(errors="backslashreplace") for part in viewer.page(title, result))
        progress(f"page: {html}")
    label = far_label(far, recognizer.thresholds.measured_down_to)
    words = f"({result.reason})" if result.reason else f"after {result.frames_compared} compared frames, at {label}"
    summary = {"outcome": result.outcome, "frames_compared": result.frames_compared, "reason": result.reason}
    details = {"far": far, "corrupt_frames": corrupt, "page": html, "frames": frames}
    report(as_json, {**summary, **details}, f"decision: {result.outcome} {words}")
    sys.exit(EXIT_STATUS[result.outcome] if enroll else 0)
