"""Train the ImmerIris paper's methods: python -m tools.baselines.train normfree DATA FOLDER

NormFree embeds the iris's box, and becomes a model folder. NormKeep is the same network on the polar strip.
"""

from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
import torch

from edgeiris.evaluation.labels import Split, take_split
from edgeiris.recognition.contrast import standardised
from edgeiris.recognition.crop import EMBEDDER_SIZE, Pyramid, box_view
from edgeiris.recognition.locate import Location
from edgeiris_capture.arrays import Floats, Grey
from edgeiris_capture.dataset import Dataset, load_dataset
from edgeiris_capture.errors import InputError
from edgeiris_models.bundle import EMBEDDER_FILE, ENCODER_FILE, SHIPPED
from tools.arcface import jittered, train_embedding
from tools.baselines.resnet import Size, resnet
from tools.baselines.vectors import NORMKEEP_FILE, packed_strip
from tools.calibrate import fit_thresholds
from tools.command import run
from tools.export import copy_locator, export
from tools.identities import cut_identities
from tools.shards import Example, unpack_input

_CALIBRATION_FRAMES = 300  # at least; enough for 10,000 impostor pairs
_CALIBRATION_SHARE = 0.03
_RANGE_CROPS = 200


def _box(frame: Grey, location: Location) -> Example:
    return {"crops": Pyramid(frame).sample(box_view(location.iris), EMBEDDER_SIZE)}


def _strip(frame: Grey, location: Location) -> Example:
    return {"crops": packed_strip(frame, location)}


def _box_input(crop: Grey, rng: np.random.Generator) -> Floats:
    return standardised(jittered(crop, rng))


def _strip_input(crop: Grey, rng: np.random.Generator) -> Floats:
    return unpack_input(np.roll(crop, round(rng.normal(0, 2)), axis=1))


def _hold_out(dataset: Dataset) -> tuple[Dataset, Dataset]:
    """Thresholds fitted on the people that a network was trained on would let strangers in."""
    count = max(_CALIBRATION_FRAMES, round(_CALIBRATION_SHARE * len(dataset.samples)))
    subjects = {sample.subject for sample in dataset.samples[-count:]}
    kept, held = ([each for each in dataset.samples if (each.subject in subjects) == side] for side in (False, True))
    if len(kept) < len(held):
        raise InputError(f"NormFree keeps {len(held)} frames for its thresholds, which leaves too few to train on")
    return replace(dataset, samples=kept), replace(dataset, samples=held)


def main(
    method: Literal["normfree", "normkeep"],
    data: Path,
    folder: Path,
    size: Size = "small",
    steps: int = 3200,
    split: Split = "train",
) -> None:
    """Run it again to go on after an interruption. FOLDER/training holds crops of DATA, and can be deleted after."""
    dataset = take_split(load_dataset(data), split)
    if (folder / ENCODER_FILE).exists():
        raise InputError(f"{folder} holds another model")
    cut, augment, file = _strip, _strip_input, NORMKEEP_FILE
    if method == "normfree":
        cut, augment, file = _box, _box_input, EMBEDDER_FILE
        dataset, held_out = _hold_out(dataset)
    work = folder / "training" / method
    identities = cut_identities(dataset, cut, work)
    crops = identities.examples["crops"]
    torch.manual_seed(0)
    network = resnet(size, *crops.shape[1:])
    train_embedding(network, crops, identities.eyes, augment, work / f"{size}.pt", steps)
    rng = np.random.default_rng(0)
    export(network, np.array([augment(crop, rng) for crop in rng.choice(crops, _RANGE_CROPS)]), folder / file)
    if method == "normfree":
        copy_locator(SHIPPED, folder)
        fit_thresholds(folder, {"people held out of training": held_out})


if __name__ == "__main__":
    run(main)
