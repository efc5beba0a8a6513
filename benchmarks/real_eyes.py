"""Figures on real eyes: python -m benchmarks.real_eyes DATA [--model FOLDER]

DATA holds iitd/, immeriris-figures/ and clips/.
"""

import json
import tempfile
from collections import Counter
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np
import typer

from benchmarks.harness import Daemon
from edgeiris import Recognizer, ServiceError
from edgeiris.evaluation.evaluate import Settings, evaluate
from edgeiris.evaluation.method import MethodChoice
from edgeiris.evaluation.pairs import unpack
from edgeiris.evaluation.protocols import ALL_PAIRS
from edgeiris.recognition.locate import MAP_NAMES
from edgeiris_capture.arrays import Grey
from edgeiris_capture.dataset import load_dataset
from edgeiris_capture.images import read_image
from edgeiris_capture.replay import Replay

_IMPOSTORS_AN_EYE = 20
_SAME_EYE = ("008/L", "042/L")  # by every sign, though IITD labels them as two


def headset_frames(data: Path) -> dict[str, Grey]:
    paths = sorted((data / "immeriris-figures").glob("*_[0-9][0-9].*"))
    return {path.stem: cv2.resize(read_image(path), (640, 640), interpolation=cv2.INTER_CUBIC) for path in paths}


def iitd_pairs(data: Path, model: Path | None) -> dict[str, object]:
    dataset, recognizer = load_dataset(data / "iitd"), Recognizer(model=model)
    result = evaluate(dataset, Settings([ALL_PAIRS], MethodChoice(model=model)))
    rates, pool = result.summary.protocols[ALL_PAIRS], result.pools[ALL_PAIRS]
    genuine, impostors = result.table.of(pool.genuine), result.table.of(pool.impostors)
    suspect = np.array([sample.name.startswith(_SAME_EYE) for sample in dataset.samples])
    one_eye = np.logical_and(*(suspect[side] for side in unpack(pool.impostors[:, 0])))
    at_thresholds = {
        far: {
            "false_accepts": int((impostors >= recognizer.threshold(far)).sum()),
            "of_them_one_eye": int((impostors[one_eye] >= recognizer.threshold(far)).sum()),
            "false_rejects": int((genuine < recognizer.threshold(far)).sum()),
        }
        for far in (1e-2, 1e-3, 1e-4, 1e-6)
    }
    return {
        "pairs": [rates.genuine_pairs, rates.impostor_pairs],
        "no_template": result.summary.failures_to_acquire,
        "at_shipped_thresholds": at_thresholds,
    }


def iitd_attempts(data: Path, eyes: int | None = None) -> Counter[str]:
    """Enrol each eye's first three images. Each other image is then an attempt, as are images of other eyes."""
    dataset, counts = load_dataset(data / "iitd"), Counter[str]()
    by_eye = groupby(dataset.samples, lambda sample: (sample.subject, sample.eye))
    images = [[read_image(dataset.root / sample.name) for sample in samples] for _, samples in by_eye][:eyes]
    with tempfile.TemporaryDirectory() as folder, Daemon(Path(folder) / "state", "--source", "push") as daemon:
        for number, own in enumerate(images):
            try:
                daemon.client.enroll("owner", own[:3])
            except ServiceError:
                counts["not enrolled"] += 1
                counts["owner not enrolled"] += len(own[3:])
                continue
            counts["enrolled"] += 1
            others = (images[number + 1 :] + images[:number])[:_IMPOSTORS_AN_EYE]
            for who, tries in (("owner", own[3:]), ("impostor", [other[-1] for other in others])):
                for image in tries:
                    daemon.client.unlock()
                    counts[f"{who} {daemon.client.verify('owner', [image]).outcome}"] += 1
    return counts


def painted_over(frame: Grey, recognizer: Recognizer) -> Grey:
    """The iris in one flat grey. Pupil, lids and skin stay."""
    if (location := recognizer.locate(frame)) is None:
        return frame
    ring = np.zeros_like(frame)
    cv2.fillPoly(ring, [np.rint(edge.outline(90)).astype(np.int32) for edge in (location.iris, location.pupil)], (1,))
    exposed = cv2.warpAffine(location.maps[..., MAP_NAMES.index("exposed")], location.maps_view, frame.shape[::-1])
    iris = (ring > 0) & (exposed > -2)
    return np.where(iris, np.uint8(np.median(frame[iris])), frame)


def headset_gaze(frames: dict[str, Grey], recognizer: Recognizer) -> dict[str, object]:
    readings = {name: recognizer.read(frame, gate=False) for name, frame in frames.items()}
    own, others = (
        [each.template for name, each in readings.items() if each.template and name.startswith("gaze") == wanted]
        for wanted in (True, False)
    )
    genuine = recognizer.compare_all(own, own)[np.triu_indices(len(own), 1)]
    return {
        "refused": {name: each.quality.reasons for name, each in readings.items() if each.quality.reasons},
        "gaze_pairs_above_every_other_pair": int((genuine > recognizer.compare_all(own, others).max()).sum()),
        "gaze_pairs_matched_at_1e-4": int((genuine >= recognizer.threshold(1e-4)).sum()),
    }


def clip_verdicts(clip: Path, recognizer: Recognizer) -> list[str]:
    """For each frame, "usable" or the first reason against it."""
    qualities = (recognizer.read(frame.image).quality for frame in Replay(clip, paced=False).frames())
    return [quality.reasons[0] if quality.reasons else "usable" for quality in qualities]


def main(data: Path, model: Path | None = None) -> None:
    recognizer = Recognizer(model=model)
    print("IITD pairs", json.dumps(iitd_pairs(data, model)), flush=True)
    frames = headset_frames(data)
    print("headset", json.dumps(headset_gaze(frames, recognizer)), flush=True)
    frames |= {name: painted_over(frame, recognizer) for name, frame in frames.items() if name.startswith("gaze")}
    print("the gaze frames painted over", json.dumps(headset_gaze(frames, recognizer)), flush=True)
    for clip in sorted(path for path in data.glob("clips/*/*") if path.suffix in (".mp4", ".avi")):
        print(clip.relative_to(data), json.dumps(Counter(clip_verdicts(clip, recognizer))), flush=True)
    if model is None:
        print("IITD attempts", json.dumps(iitd_attempts(data)))


if __name__ == "__main__":
    typer.run(main)
