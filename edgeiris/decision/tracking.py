"""Read a stream, looking for each iris where it just was."""

from edgeiris.recognition.recognizer import Reading, Recognizer
from edgeiris_capture.frame import Eye, Frame


class Tracker:
    def __init__(self, recognizer: Recognizer) -> None:
        self._recognizer = recognizer
        self._last: dict[Eye, Reading] = {}

    def read(self, frame: Frame) -> Reading:
        self._last[frame.eye] = self._recognizer.read(frame.image, previous=self._last.get(frame.eye))
        return self._last[frame.eye]
