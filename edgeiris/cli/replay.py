"""The command that plays a recording through the pipeline."""

from pathlib import Path
from typing import Annotated

import typer

from edgeiris.cli.images import described
from edgeiris.cli.output import (
    EXIT_STATUS,
    Backend,
    Brightness,
    Calibration,
    Far,
    Gaze,
    Json,
    Model,
    far_label,
    numbers,
    progress,
    report,
)
from edgeiris.decision.defaults import DEFAULT_FAR
from edgeiris_capture.errors import InputError
from edgeiris_capture.private import create_private, in_private_folder


def replay(
    source: Annotated[Path, typer.Argument(help="A folder of images, a video, or simulator.")],
    enroll: Annotated[
        Path | None, typer.Option(help="The owner's recording. By default, the first half of SOURCE.")
    ] = None,
    html: Annotated[
        Path | None, typer.Option("--html", "--out", help="The page to write; by default a new temporary file.")
    ] = None,
    page: Annotated[bool, typer.Option(help="Write the page. It shows the irises.")] = True,
    gaze: Gaze = None,
    brightness: Brightness = None,
    realtime: Annotated[bool, typer.Option(help="Play at the recorded rate, not flat out.")] = False,
    far: Far = DEFAULT_FAR,
    model: Model = None,
    calibration: Calibration = None,
    backend: Backend = None,
    as_json: Json = False,
) -> None:
    """Play a recording through the pipeline: a line for each frame, the decision, and a page that explains it."""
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
    raise typer.Exit(EXIT_STATUS[result.outcome] if enroll else 0)
