"""Frames in, templates and scores out."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from edgeiris.recognition.crop import Pyramid
from edgeiris.recognition.embed import embed, score_vectors
from edgeiris.recognition.encode import crop_iris, encode
from edgeiris.recognition.gate import Quality, assess, no_eye, trust, with_texture
from edgeiris.recognition.locate import Location, locate
from edgeiris.recognition.match import score_all
from edgeiris.recognition.template import EMBEDDING_SHAPE, SHAPE, Template
from edgeiris.recognition.thresholds import Thresholds
from edgeiris_capture.arrays import Floats, Grey
from edgeiris_capture.errors import InputError
from edgeiris_capture.geometry import Ellipse
from edgeiris_capture.images import to_grey
from edgeiris_models.bundle import SHIPPED, load_model, read_calibration
from edgeiris_models.runtimes import ModelError, Runtime, default_backend

StrPath = str | os.PathLike[str]


@dataclass(frozen=True, slots=True)
class Reading:
    location: Location | None
    quality: Quality
    template: Template | None

    @property
    def box(self) -> tuple[float, float, float, float] | None:
        """Left, top, right and bottom of the whole iris, in pixels."""
        return self.location.iris.box if self.location else None


class Recognizer:
    """Keeps no state between calls, so threads can share one."""

    def __init__(
        self,
        backend: str | None = None,
        threads: int = 1,
        model: StrPath | None = None,
        calibration: StrPath | None = None,
        *,
        provider: str | None = None,
        delegate: str | None = None,
        options: Mapping[str, str] | None = None,
    ) -> None:
        folder, self.backend = Path(model or SHIPPED), backend or default_backend()
        try:
            self._model = load_model(folder, Runtime(self.backend, threads, provider, delegate, options or {}))
            self.thresholds = Thresholds(read_calibration(Path(calibration or folder), self._model.digest))
        except ModelError as error:
            raise InputError(str(error)) from error
        self.model = self._model.digest

    def read(
        self,
        frame: Grey,
        gate: bool = True,
        lap: Callable[[str], None] = lambda stage: None,
        previous: Reading | None = None,
    ) -> Reading:
        """With the gate off, every iris that is found gets a template. `lap` is told as each stage ends.

        `previous` is this camera's last reading. The iris is looked for there first, which is quicker.
        """
        grey = to_grey(frame).view()
        grey.flags.writeable = False  # as some frames are anyway; numba would compile for each kind
        pyramid = Pyramid(grey)
        seen = previous.location if previous and "no_eye" not in previous.quality.reasons else None
        location = self._locate(pyramid, seen.iris if seen else None)
        lap("locate")
        if location is None:
            return Reading(None, no_eye(), None)
        quality = assess(grey, location)
        if gate and not quality.usable:
            lap("gate")
            return Reading(location, quality, None)
        crop = crop_iris(self._model.lattice, pyramid, location)
        quality = with_texture(quality, crop, location)
        lap("gate")
        if gate and not quality.usable:
            return Reading(location, quality, None)
        if self._model.embeds:
            cells = embed(self._model.encoder, pyramid, location)
        else:
            cells = encode(self._model.encoder, crop, location, trust(quality))
        lap("encode")
        return Reading(location, quality, Template(self.model, cells))

    def locate(self, frame: Grey) -> Location | None:
        """The first stage alone."""
        return self._locate(Pyramid(to_grey(frame)))

    def _locate(self, frame: Pyramid, near: Ellipse | None = None) -> Location | None:
        return locate(self._model.locator, frame, near)

    def warm_up(self) -> None:
        """Compile or load every kernel now, so that the first real frame does not wait."""
        drawn = np.full((240, 320), 200, np.uint8)
        for radius, level in ((70, 100), (28, 20)):
            cv2.circle(drawn, (160, 120), radius, (level,), cv2.FILLED, cv2.LINE_AA)
        if template := self.read(drawn, gate=False).template:
            self.compare(template, template)

    def compare(self, a: Template, b: Template) -> float:
        """Finite and symmetric. Higher is more alike, and 0 is no likeness."""
        return float(self.compare_all([a], [b])[0, 0])

    def compare_all(self, probes: Sequence[Template], gallery: Sequence[Template]) -> Floats:
        """One row for each probe."""
        shape, score = (EMBEDDING_SHAPE, score_vectors) if self._model.embeds else (SHAPE, score_all)
        for template in (*probes, *gallery):
            if not isinstance(template, Template):
                raise InputError(f"only templates can be compared, not {type(template).__name__}")
            if template.model != self.model or template.cells.shape != shape:
                raise InputError(f"a template from model {template.model} cannot be compared by {self.model}")
        return score(*([template.cells for template in side] for side in (probes, gallery)))

    def threshold(self, far: float) -> float:
        """For one comparison: a score at or above this is a match."""
        return self.thresholds.score_for(far)
