"""Will this camera do? Judge its frames, and how it is mounted."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from statistics import median
from typing import Literal

import cv2
import numpy as np

from edgeiris.decision.enrolment import LEAST_FRAMES
from edgeiris.doctor.compression import jpeg_quality
from edgeiris.recognition.crop import LOCATOR_SIZE, Pyramid, zoom_view
from edgeiris.recognition.gate import LEAST_IRIS_WIDTH_PX, LEAST_TEXTURE
from edgeiris.recognition.locate import MAP_NAMES, Location
from edgeiris.recognition.recognizer import Reading, Recognizer
from edgeiris_capture.arrays import Grey
from edgeiris_capture.frame import Eye, Frame
from edgeiris_capture.geometry import Ellipse

Verdict = Literal["usable", "marginal", "unusable"]
VERDICTS: tuple[Verdict, ...] = ("usable", "marginal", "unusable")

_GOOD_IRIS_WIDTH_PX = 100
_GOOD_TEXTURE = 2 * LEAST_TEXTURE
_GOOD_LEVELS, _LEAST_LEVEL, _MOST_LEVEL = (30, 220), 6, 250
_GOOD_HZ, _LEAST_HZ = 10, 2
_GOOD_JPEG_QUALITY = 30  # Errors rise below 20.
_UPSIDE_DOWN = 0.12


@dataclass(frozen=True, slots=True)
class Finding:
    check: str
    verdict: Verdict
    detail: str


@dataclass(slots=True)
class EyeRecord:
    """What has been seen of one eye. Only its best frame is kept."""

    timestamps_ns: list[int] = field(default_factory=list)
    refusals: Counter[str] = field(default_factory=Counter)
    measures: list[tuple[float, float, float, float]] = field(default_factory=list)  # width, texture, level, lashes
    best: tuple[Grey, Reading] | None = None

    @property
    def open_share(self) -> float:
        return len(self.measures) / len(self.timestamps_ns)


def examine(recognizer: Recognizer, frames: Iterable[Frame]) -> dict[Eye, EyeRecord]:
    records: dict[Eye, EyeRecord] = {}
    for frame in frames:
        record, reading = records.setdefault(frame.eye, EyeRecord()), recognizer.read(frame.image, gate=False)
        record.timestamps_ns.append(frame.timestamp_ns)
        record.refusals.update(reading.quality.reasons)
        if reading.location and reading.template and not {"no_eye", "closed"} & {*reading.quality.reasons}:
            iris = reading.location.iris
            level, lashes = _iris_level(frame.image, reading.location), _lashes_below(frame.image, iris)
            record.measures.append((2 * iris.major, reading.quality.texture, level, lashes))
        if record.best is None or _merit(reading) > _merit(record.best[1]):
            record.best = frame.image, reading
    return records


def judge(record: EyeRecord, timed: bool = True) -> list[Finding]:
    seen, found = len(record.timestamps_ns), len(record.measures)
    refused = ", ".join(f"{reason} {count}" for reason, count in record.refusals.most_common())
    enough = found >= min(LEAST_FRAMES, seen) and record.open_share >= 0.15
    detail = f"an open eye in {found} of {seen} frames" + (f"; refused: {refused}" if refused else "")
    in_frame = 1 - record.refusals["out_of_frame"] / max(found, 1)
    findings = [Finding("iris", _verdict(enough and in_frame > 0.15, min(record.open_share, in_frame) >= 0.5), detail)]
    if found:
        width, texture, level, lashes = map(median, zip(*record.measures, strict=True))
        findings += [
            Finding(
                "iris size",
                _verdict(width >= LEAST_IRIS_WIDTH_PX, width >= _GOOD_IRIS_WIDTH_PX),
                f"{width:.0f} px wide; {LEAST_IRIS_WIDTH_PX} is the least, {_GOOD_IRIS_WIDTH_PX} is good",
            ),
            Finding(
                "texture",
                _verdict(texture >= LEAST_TEXTURE, texture >= _GOOD_TEXTURE),
                f"{texture:.2%} contrast; {LEAST_TEXTURE:.2%} is the least, {_GOOD_TEXTURE:.2%} is good",
            ),
            _exposure("the iris", level),
        ]
        if record.best and (quality := jpeg_quality(record.best[0])):
            detail = f"JPEG quality about {quality}; {_GOOD_JPEG_QUALITY} or more is good"
            findings.append(Finding("compression", _verdict(True, quality >= _GOOD_JPEG_QUALITY), detail))
        if lashes > _UPSIDE_DOWN:
            advice = "the lashes lie mostly below the iris: if the picture is upside down, set rotate = 180"
            findings.append(Finding("orientation", "marginal", advice))
    elif record.best:
        findings.append(_exposure("the frame", float(np.median(record.best[0]))))
    if timed and (span_ns := record.timestamps_ns[-1] - record.timestamps_ns[0]) > 0:
        rate = (seen - 1) * 1e9 / span_ns
        detail = f"{rate:.0f} frames a second; {_LEAST_HZ} is the least, {_GOOD_HZ} is good"
        findings.append(Finding("frame rate", _verdict(rate >= _LEAST_HZ, rate >= _GOOD_HZ), detail))
    return findings


def judge_wink(records: dict[Eye, EyeRecord], shut: Eye) -> Finding:
    """The wearer holds one eye shut. Nothing else tells left from right on every camera."""
    other: Eye = "right" if shut == "left" else "left"
    if not {shut, other} <= records.keys():
        return Finding("sides", "marginal", "telling the sides needs frames of a left and of a right eye")
    lead = records[other].open_share - records[shut].open_share
    if abs(lead) < 0.4:
        return Finding("sides", "marginal", f"no wink was seen; hold the {shut} eye shut and the other open")
    if lead < 0:
        return Finding("sides", "unusable", "the eyes are swapped: exchange [left] and [right]")
    return Finding("sides", "usable", "left and right are the right way round")


def worst(findings: Iterable[Finding]) -> Verdict:
    return max((finding.verdict for finding in findings), key=VERDICTS.index, default="usable")


def _verdict(enough: bool, good: bool) -> Verdict:
    return "unusable" if not enough else "usable" if good else "marginal"


def _exposure(subject: str, level: float) -> Finding:
    low, high = _GOOD_LEVELS
    fault = "too dark: " if level < low else "too bright: " if level > high else ""
    detail = f"{fault}{subject} is at grey level {level:.0f}; {low} to {high} is good"
    return Finding("exposure", _verdict(_LEAST_LEVEL <= level <= _MOST_LEVEL, not fault), detail)


def _merit(reading: Reading) -> tuple[bool, float]:
    return reading.quality.usable, reading.quality.scores["eyelid"] * reading.quality.scores["blur"]


def _iris_level(image: Grey, location: Location) -> float:
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    cells = cv2.warpAffine(image, location.maps_view, location.maps.shape[1::-1], flags=flags)
    exposed = location.maps[..., MAP_NAMES.index("exposed")]
    return float(np.median(cells[exposed >= min(exposed.max(), 0)]))


def _lashes_below(image: Grey, iris: Ellipse) -> float:
    """From -1 to 1: how much more thin, dark detail lies below the iris than above. Upper lashes are the denser."""
    view = zoom_view(replace(iris, major=1.4 * iris.major))
    crop, inside = (Pyramid(each).sample(view, LOCATOR_SIZE) for each in (image, np.full_like(image, 255)))
    kernel = np.ones((5, 5), np.uint8)
    detail = cv2.morphologyEx(np.log(crop + np.float32(10)), cv2.MORPH_BLACKHAT, kernel) ** 2
    # Only where the frame shows both sides, and not the pupil.
    counted = cv2.erode(np.minimum(inside, inside[::-1]), kernel)
    cv2.circle(counted, (LOCATOR_SIZE // 2,) * 2, LOCATOR_SIZE // 7, (0,), cv2.FILLED)
    above, below = (float(half.sum()) for half in np.split(detail * (counted == 255), 2))
    return (below - above) / (below + above + 1e-6)
