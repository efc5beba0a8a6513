"""Read every frame once, and score every pair once, on all cores."""

import hashlib
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from edgeiris.evaluation.cache import Cache
from edgeiris.evaluation.method import MethodChoice
from edgeiris.evaluation.pairs import PairKeys, unpack
from edgeiris.recognition.gate import Quality, no_eye
from edgeiris.recognition.recognizer import Reading
from edgeiris_capture.arrays import Floats, Integers
from edgeiris_capture.dataset import Dataset
from edgeiris_capture.errors import InputError
from edgeiris_capture.images import MAX_FILE_BYTES, read_image
from edgeiris_capture.parallel import parallel_map, threaded_map

FAILED = -np.inf  # the score of a pair that lacks a template
_TILE_BITS = 14  # Two runs of this many frames have their templates in memory at a time.
_BATCH_PAIRS = 500_000

_Acquired = tuple[Any, Quality, str | None]  # the template, the gate's view, and why the file could not be read


class Templates:
    """A data set's frames, read with the gate off."""

    def __init__(self, dataset: Dataset, choice: MethodChoice, cache: Cache) -> None:
        self.method, self._cache = choice.load(), cache
        paths = [dataset.root / sample.name for sample in dataset.samples]
        self._keys = threaded_map(partial(_content_key, choice.fingerprint()), paths)
        missing = {key: path for key, path in zip(self._keys, paths, strict=True) if cache.get(key) is None}
        read = parallel_map(partial(_acquire, choice), missing.values(), len(missing), "reading", chunk=64)
        for key, acquired in zip(missing, read, strict=True):
            cache.put(key, acquired)
        self.qualities: list[Quality] = []
        self.faults: list[str] = []
        self.present = np.zeros(len(paths), bool)
        for index, key in enumerate(self._keys):
            template, quality, fault = cache.get(key)
            self.present[index] = template is not None
            self.qualities.append(quality)
            self.faults += [f"{paths[index]}: {fault}"] if fault else []
        if len(self.faults) == len(paths):
            raise InputError(f"no image can be read; {self.faults[0]}")

    def __getitem__(self, frame: int) -> Any:
        return self._cache.get(self._keys[frame])[0]

    def score(self, pairs: PairKeys) -> Floats:
        """`pairs` must be sorted."""
        scores = np.full(len(pairs), FAILED, np.float32)
        with tqdm(desc="scoring", total=len(pairs), unit_scale=True, leave=False, disable=None) as progress:
            for batch in self._batches(pairs):
                first, second = unpack(pairs[batch])
                kept = self.present[first] & self.present[second]
                scores[batch[kept]] = self._score_batch(first[kept], second[kept])
                progress.update(len(batch))
        return scores

    def _batches(self, pairs: PairKeys) -> Iterator[Integers]:
        tiles = len(self._keys) + (1 << _TILE_BITS) >> _TILE_BITS
        edges = np.searchsorted(pairs, np.arange(tiles + 1) << (32 + _TILE_BITS))
        for row, (start, end) in enumerate(pairwise(edges)):
            columns = unpack(pairs[start:end])[1] >> _TILE_BITS
            for column in range(row, tiles):
                inside = start + np.flatnonzero(columns == column)
                yield from (inside[at : at + _BATCH_PAIRS] for at in range(0, len(inside), _BATCH_PAIRS))

    def _score_batch(self, first: Integers, second: Integers) -> Floats:
        frames, places = np.unique([first, second], return_inverse=True)
        key = hashlib.sha256(b"".join(self._keys[frame] for frame in frames) + places.tobytes()).digest()
        scores: Floats | None = self._cache.get(key)
        if scores is None:
            templates, (probes, others) = [self[frame] for frame in frames], places.reshape(2, -1).tolist()

            def score_run(run: tuple[int, int]) -> Floats:
                gallery = [templates[other] for other in others[slice(*run)]]
                return np.ravel(self.method.compare_all([templates[probes[run[0]]]], gallery))

            edges = [*np.flatnonzero(np.diff(first, prepend=-1)).tolist(), len(first)]
            scores = np.concatenate([[], *threaded_map(score_run, list(pairwise(edges)))]).astype(np.float32)
            scores[~np.isfinite(scores)] = FAILED
            self._cache.put(key, scores)
        return scores


def _content_key(fingerprint: bytes, path: Path) -> bytes:
    try:
        readable = path.is_file() and path.stat().st_size <= MAX_FILE_BYTES
        content = path.read_bytes() if readable else repr((path, path.exists())).encode()
    except OSError as error:
        content = repr(error).encode()
    return hashlib.sha256(fingerprint + content).digest()


def _acquire(choice: MethodChoice, path: Path) -> _Acquired:
    try:
        image = read_image(path)
    except InputError as error:
        return None, no_eye(), str(error).removeprefix(f"{path}: ")
    reading = choice.load().read(image, gate=False)
    ours = choice.load_gate().read(image, gate=False) if choice.factory else reading
    assert isinstance(ours, Reading)
    return reading.template, ours.quality, None
