"""Rendered training data, kept as seeded shards so that an interrupted run goes on where it stopped."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from edgeiris_capture.arrays import Floats, Grey
from edgeiris_capture.parallel import parallel_map

Example = dict[str, Floats]
Draw = Callable[[np.random.Generator], list[Example]]

DRAWS_PER_SHARD = 500
_INPUT_STEPS = 31.75  # bytes per unit of network input, which spans -4 to 4


def pack_input(values: Floats) -> Grey:
    return np.round(values * _INPUT_STEPS).astype(np.int8)


def unpack_input(packed: Grey) -> Floats:
    return packed.astype(np.float32) / _INPUT_STEPS


def render_shards(draw: Draw, folder: Path, shards: int, seed: int) -> Example:
    """Render the shards that `folder` lacks, on every core, and load them all."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{seed}-{number}.npz" for number in range(shards)]
    missing = [(number, path) for number, path in enumerate(paths) if not path.exists()]
    list(parallel_map(partial(_write_shard, draw, seed), missing, len(missing), "rendering", chunk=1))
    return load_shards(paths)


def load_shards(paths: list[Path]) -> Example:
    return {name: np.concatenate([np.load(path)[name] for path in paths]) for name in np.load(paths[0])}


def _write_shard(draw: Draw, seed: int, job: tuple[int, Path]) -> None:
    number, path = job
    rng = np.random.default_rng([seed, number])
    save_shard(path, [example for _ in range(DRAWS_PER_SHARD) for example in draw(rng)])


def save_shard(path: Path, examples: list[Example]) -> None:
    unfinished = path.with_suffix(".part")
    with unfinished.open("wb") as file:
        np.savez(file, allow_pickle=False, **{name: np.stack([e[name] for e in examples]) for name in examples[0]})
    unfinished.replace(path)
