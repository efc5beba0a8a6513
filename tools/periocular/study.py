"""Run the study: python -m tools.periocular.study OUT DATA [DATA ...]"""

import hashlib
import re
import sys
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from typing import Annotated, get_args

import msgspec
import typer
from torch import nn

from edgeiris_capture.errors import InputError
from tools.command import run
from tools.export import export
from tools.periocular.backbones import Weights, build
from tools.periocular.classical import CLASSICAL
from tools.periocular.crops import FRAMING_FILE, LAYER_FILE, Alignment, Crops, Framing, as_input, load_crops
from tools.periocular.findings import Curve, Findings, Rates
from tools.periocular.layers import Tapped, layer_cosines
from tools.periocular.splits import COMPLETE, Splits

_MOST_TRAINING_FRAMES = 8000  # of each data set


def _layer_rates(network: Callable[[], nn.Module], crops: Crops, aligned: bool, saved: Path) -> dict[str, Rates]:
    if not saved.exists():
        splits = Splits(crops.eyes, crops.found | (not aligned))
        scored = layer_cosines(network(), as_input(crops.aligned if aligned else crops.unaligned))
        saved.write_bytes(msgspec.json.encode({layer: splits.error_rates(scores) for layer, scores in scored}))
    return msgspec.json.decode(saved.read_bytes(), type=dict[str, Rates])


def _key(settings: object, *sets: Crops) -> str:
    """Names saved work by all that went into it."""
    digest = hashlib.sha256(ascii(settings).encode())
    for crops in sets:
        digest.update(crops.aligned.tobytes() + crops.eyes.tobytes())
    return digest.hexdigest()[:16]


def _export_layer(network: nn.Module, layer: str, crops: Crops, framing: Framing, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    export(Tapped(network, [layer]), as_input(crops.aligned[:1]), folder / LAYER_FILE, int8=False)
    (folder / FRAMING_FILE).write_bytes(msgspec.json.encode(framing))


def main(
    out: Path,
    data: Annotated[list[Path], typer.Argument(help="Labelled folders. The exported layer is chosen on the first.")],
    backbone: Annotated[list[str], typer.Option(help="Any of timm's names.")] = ["resnet18", "mobilenetv2_100"],  # noqa: B006
    train: Annotated[list[Path] | None, typer.Option(help="What to train on; by default, the other DATA.")] = None,
    align: Annotated[Alignment, typer.Option(help="Where the iris's centre and radius come from.")] = "locator",
    size: Annotated[int, typer.Option(min=32, max=512, help="Of a crop, in pixels.")] = 96,
    span: Annotated[float, typer.Option(min=1, max=20, help="Of an aligned crop, in iris radii.")] = 3.0,
    frames: Annotated[int, typer.Option(min=4, max=7000, help="Tested at most, of each DATA.")] = 600,
    steps: Annotated[int, typer.Option(min=1, help="Of each training.")] = 150,
) -> None:
    """Run it again to go on after an interruption."""
    if {path.resolve() for path in train or ()} & {path.resolve() for path in data}:
        raise InputError("a data set cannot be both trained and tested on")
    paths = {(path.parent if path.is_file() else path).resolve().name: path for path in data}
    if len(paths) < len(data):
        raise InputError("two data sets have the same name")
    framing, work = Framing(size, span), out / "work"
    work.mkdir(0o700, parents=True, exist_ok=True)
    tested = {name: load_crops(path, framing, align, frames) for name, path in paths.items()}
    given = [load_crops(path, framing, align, _MOST_TRAINING_FRAMES) for path in train or ()]
    splits = {name: Splits(crops.eyes, crops.found) for name, crops in tested.items()}
    if bare := [name for name, each in splits.items() if COMPLETE not in each.counts]:
        raise InputError(f"{bare[0]} needs two frames of one eye, and irises found in two eyes")

    curves = []
    for net, (name, crops), weights in product(backbone, tested.items(), get_args(Weights)):
        trained = weights in ("fine-tuned", "scratch")
        training = (given or [other for other in tested.values() if other is not crops]) if trained else []
        if trained and not training:
            print(f"not run: {weights} weights, since there is no other data set to train on", file=sys.stderr)
            continue
        print(f"{net}, {weights}, on {name}", file=sys.stderr, flush=True)
        key = _key((net, weights, trained and steps), *training)
        network = partial(build, net, weights, training, work / f"{key}.pt", steps)
        for aligned in (True, False) if weights == "imagenet" else (True,):
            rates = _layer_rates(network, crops, aligned, work / f"{_key((key, aligned), crops)}.json")
            curves.append(Curve(name, net, weights, aligned, rates))
            if curves[-1].title == "imagenet" and name == next(iter(tested)):
                _export_layer(network(), curves[-1].best(), crops, framing, out / re.sub(r"\W", "_", net))

    classical = {
        name: {method: splits[name].error_rates(score(crops.aligned)) for method, score in CLASSICAL.items()}
        for name, crops in tested.items()
    }
    findings = Findings({name: each.counts for name, each in splits.items()}, curves, classical)
    (out / "findings.json").write_bytes(msgspec.json.encode(findings))
    findings.plot(out / "layers.png")
    print(*findings.tables(), sep="\n")


if __name__ == "__main__":
    run(main)
