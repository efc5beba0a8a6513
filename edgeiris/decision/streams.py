"""Drive an enrolment or an attempt from a stream of frames. The daemon, replay and evaluation all come here."""

from collections.abc import Callable, Iterable, Iterator

from edgeiris.decision.enrolment import View, view_of
from edgeiris.decision.guide import Guide
from edgeiris.decision.verification import Verification
from edgeiris.recognition.recognizer import Reading
from edgeiris_capture.frame import Frame
from edgeiris_capture.gaze import Prompt

Read = Callable[[Frame], Reading]


def gather_views(frames: Iterable[Frame], read: Read, guide: Guide | None) -> list[View]:
    """Without a guide every usable frame is kept."""
    views = []
    for frame in frames:
        if guide and not guide.wants(frame.eye, frame.timestamp_ns):
            continue
        reading = read(frame)
        if view := view_of(frame, reading):
            views.append(view)
        if guide:
            guide.saw(frame.eye, frame.timestamp_ns, reading.template is not None)
            if guide.finished:
                break
    return views


def prompted(frames: Iterable[Frame], guide: Guide, show: Callable[[Prompt], None]) -> Iterator[Frame]:
    """The same frames, with each of the guide's prompts shown as it comes."""
    shown = None
    for frame in frames:
        if guide.prompt != shown:
            show(shown := guide.prompt)
        yield frame


def run_attempt(
    verification: Verification, frames: Iterable[Frame], read: Read, before_comparing: Callable[[], None] = lambda: None
) -> None:
    for frame in frames:
        reading = read(frame) if verification.wants(frame.eye, frame.timestamp_ns) else None
        attempt = verification.attempt
        if (
            reading
            and reading.template
            and not attempt.frames_compared
            and attempt.wants(frame.eye, frame.timestamp_ns)
        ):
            before_comparing()
        verification.see(frame, reading)
        if verification.finished:
            break
    verification.end()
