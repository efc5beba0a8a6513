"""The data sets that accuracy is reported on.

Their seeds and settings are frozen, and nothing is tuned on them. Work with `quick`, which has other seeds.
"""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.spoiled import glare, shrink, spoiled_copy
from benchmarks.unseen_cameras import UNSEEN
from edgeiris.evaluation.protocols import ALL_PAIRS, NEEDS
from edgeiris_capture.dataset import Dataset, load_dataset
from edgeiris_capture.synthetic.recording import write_grid
from edgeiris_capture.synthetic.simulator import Grid
from tools import reproject

TEST_SEED, QUICK_SEED = 903, 111
SIMULATOR = Grid(subjects=60, brightness=(1, 2, 3, 6, 9, 10, 11), frames=1, seed=TEST_SEED)
_QUICK_SIMULATOR = Grid(subjects=40, brightness=(1, 6, 10), frames=1, eyes=["left"], seed=QUICK_SEED)
_ISOLATED = [name for name in NEEDS if name not in ("any", ALL_PAIRS)]


@dataclass(frozen=True, slots=True)
class Trial:
    name: str
    dataset: Dataset
    protocols: Sequence[str] = (ALL_PAIRS,)
    max_pairs: int = 50_000  # for each eye


def made(folder: Path, write: Callable[[Path], object]) -> Dataset:
    """Written once; an interrupted attempt is begun again."""
    if not folder.exists():
        unfinished = folder.with_name(f"{folder.name}.part")
        shutil.rmtree(unfinished, ignore_errors=True)
        write(unfinished)
        unfinished.rename(folder)
    return load_dataset(folder)


def real_trials(data: Path, work: Path, quick: bool) -> list[Trial]:
    iitd, seed = load_dataset(data / "iitd"), QUICK_SEED if quick else TEST_SEED
    work = work / str(seed)
    return [
        Trial("IITD", iitd),
        Trial("IITD, 110 px", spoiled_copy(iitd, work / "small", partial(shrink, 110), seed)),
        Trial("IITD, glare", spoiled_copy(iitd, work / "glare", glare, seed)),
        Trial("IITD, re-projected", made(work / "reprojected", partial(reproject.main, iitd.root, seed=seed))),
    ]


def simulator_trials(work: Path, quick: bool) -> list[Trial]:
    grid = _QUICK_SIMULATOR if quick else SIMULATOR
    dataset = made(work / str(grid.seed) / "simulator", partial(write_grid, grid=grid))
    return [Trial("simulator", dataset, _ISOLATED), Trial("simulator", dataset, ["any"], 50_000 if quick else 500_000)]


def unseen_trials(work: Path) -> list[Trial]:
    """There is no quick form: nothing may be chosen by these."""
    trials = []
    for number, (name, photograph) in enumerate(UNSEEN.items(), start=1):
        grid = Grid(subjects=50, brightness=(3, 9), frames=1, eyes=["left"], seed=TEST_SEED + number)
        dataset = made(work / str(TEST_SEED) / name, partial(write_grid, grid=grid, photograph=photograph))
        trials.append(Trial(name, dataset, ["gaze", "select", "any"], 100_000))
    return trials
