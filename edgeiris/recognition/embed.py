"""One vector for the whole iris, compared by angle: how the ImmerIris paper's NormFree recognises."""

from collections.abc import Sequence

import numpy as np

from edgeiris.recognition.contrast import standardised
from edgeiris.recognition.crop import EMBEDDER_SIZE, Pyramid, box_view
from edgeiris.recognition.locate import Location
from edgeiris_capture.arrays import Floats, Integers
from edgeiris_capture.jit import jit
from edgeiris_models.runtimes import Network


def embed(embedder: Network, frame: Pyramid, location: Location) -> Integers:
    return rounded(embedder(standardised(frame.sample(box_view(location.iris), EMBEDDER_SIZE))), np.int8)


def rounded(vector: Floats, kind: type[np.int8] | type[np.int16]) -> Integers:
    """Flat, in the same direction."""
    scaled: Integers = np.rint(vector.ravel() * (np.iinfo(kind).max / (np.abs(vector).max() + 1e-9))).astype(kind)
    return scaled


def score_vectors(probes: Sequence[Integers], gallery: Sequence[Integers]) -> Floats:
    """The cosine, stretched (Fisher's z) so that an extrapolated threshold stays within reach."""
    cosines = np.reshape([_cosine(a, b) for a in probes for b in gallery], (len(probes), len(gallery)))
    scores: Floats = np.arctanh(cosines.clip(0, 1 - 1e-9))
    return scores


@jit
def _cosine(a: Integers, b: Integers) -> float:
    both = first = second = 0
    for index in range(min(len(a), len(b))):
        x, y = np.int32(a[index]), np.int32(b[index])
        both, first, second = both + int(x * y), first + int(x * x), second + int(y * y)
    return float(both / max(np.sqrt(float(first) * second), 1.0))
