"""An evaluation as one self-contained HTML page."""

import numpy as np

from edgeiris.evaluation.evaluate import Evaluation
from edgeiris.evaluation.labels import ABSENT
from edgeiris.evaluation.pairs import PairKeys, unpack
from edgeiris.evaluation.protocols import ALL_PAIRS
from edgeiris.recognition.recognizer import Recognizer
from edgeiris.views import plots
from edgeiris.views.overlay import overlay
from edgeiris.views.page import as_text, template
from edgeiris_capture.arrays import Floats
from edgeiris_capture.dataset import Dataset
from edgeiris_capture.errors import InputError
from edgeiris_capture.images import encode_jpeg, read_image

_FAR = "1e-3"  # for the plots that need one threshold
_WORST_PAIRS = 6
_MOST_MAP_VALUES = 20


def html_report(evaluation: Evaluation, dataset: Dataset, title: str, recognizer: Recognizer) -> str:
    details = _details(evaluation, dataset, recognizer) if evaluation.pools else None
    return template("report.html").render(title=title, summary=evaluation.summary, details=details, far=_FAR)


def _details(evaluation: Evaluation, dataset: Dataset, recognizer: Recognizer) -> dict[str, object]:
    table, labels, pools = evaluation.table, evaluation.table.labels, evaluation.pools
    scores = {name: (table.of(pool.genuine), table.of(pool.impostors)) for name, pool in pools.items()}
    finite = {name: (genuine, impostors[np.isfinite(impostors)]) for name, (genuine, impostors) in scores.items()}
    name = next(name for name in ("any", ALL_PAIRS, *pools) if name in pools)
    threshold, (genuine, impostors) = evaluation.summary.protocols[name].points[_FAR].threshold, scores[name]
    (first, second), rejected = unpack(pools[name].genuine[:, 0]), genuine <= threshold
    maps = {
        caption: _uri(plots.error_map(column[first][known], column[second][known], rejected[known], caption))
        for caption, column in (("gaze point", labels.gaze), ("brightness level", labels.brightness))
        if (known := (column[first] != ABSENT) & (column[second] != ABSENT)).any()
        and len(np.unique(column)) <= _MOST_MAP_VALUES
    }
    worse = {quality: np.minimum(column[first], column[second]) for quality, column in labels.scores.items()}
    return {
        "protocol": name,
        "det": _uri(plots.det_curves(finite)),
        "histograms": _uri(plots.histograms(*finite[name], threshold)),
        "maps": maps,
        "quality": _uri(plots.error_by_quality(worse, rejected)),
        "worst": {
            "Lowest genuine pairs": _worst(recognizer, dataset, pools[name].genuine, genuine, 1),
            "Highest impostor pairs": _worst(recognizer, dataset, pools[name].impostors, impostors, -1),
        },
    }


def _worst(
    recognizer: Recognizer, dataset: Dataset, pairs: PairKeys, scores: Floats, sign: int
) -> list[dict[str, object]]:
    """No frame twice, or one bad frame would fill the list."""
    shown: list[dict[str, object]] = []
    seen: set[int] = set()
    for index in np.argsort(sign * scores)[:10_000]:
        frames = [int(side[0]) for side in unpack(pairs[index])]
        if len(shown) < _WORST_PAIRS and seen.isdisjoint(frames):
            seen.update(frames)
            names = [dataset.samples[frame].name for frame in frames]
            pictures = [(name, _picture(recognizer, dataset, name)) for name in names]
            shown.append({"score": scores[index] if np.isfinite(scores[index]) else None, "frames": pictures})
    return shown


def _picture(recognizer: Recognizer, dataset: Dataset, name: str) -> str | None:
    try:
        frame = read_image(dataset.root / name)
    except InputError:
        return None
    return _uri(encode_jpeg(overlay(frame, recognizer.read(frame)), 80), "jpeg")


def _uri(data: bytes, kind: str = "svg+xml") -> str:
    return f"data:image/{kind};base64,{as_text(data)}"
