from itertools import islice

import numpy as np

from edgeiris.decision.tracking import Tracker
from edgeiris.recognition import locate
from edgeiris_capture.frame import Frame
from edgeiris_capture.synthetic.simulator import Simulator


def test_tracking_skips_the_search_and_gives_like_templates(recognizer, monkeypatch):
    frames = list(islice(Simulator(rate_hz=90).frames(), 24))
    alone, searches, whole = [recognizer.read(frame.image).template for frame in frames], [], locate.frame_view
    monkeypatch.setattr(locate, "frame_view", lambda *shape: searches.append(shape) or whole(*shape))
    tracked = [reading.template for reading in map(Tracker(recognizer).read, frames)]
    assert len(searches) == 2
    assert min(recognizer.compare(a, b) / recognizer.compare(a, a) for a, b in zip(alone, tracked, strict=True)) > 0.8


def test_an_iris_that_jumps_or_goes_loses_no_frame(recognizer, owner):
    tracker, jumped = Tracker(recognizer), np.roll(owner[0], (170, -170), axis=(0, 1))
    for image in (owner[0], jumped, 0 * jumped, owner[1]):
        tracked, alone = tracker.read(Frame(image, "left", 0)), recognizer.read(image)
        assert tracked.quality.reasons == alone.quality.reasons and np.allclose(
            tracked.box or 0, alone.box or 0, atol=4
        )
