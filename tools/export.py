"""Write trained networks as a model folder: python -m tools.export runs/locator runs/encoder FOLDER"""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import onnx
import torch
import typer
from onnxruntime.quantization import QuantFormat, QuantType, quantize_static
from torch import Tensor, nn

from edgeiris_capture.arrays import Floats
from edgeiris_capture.errors import InputError
from edgeiris_models.bundle import ENCODER_FILE, LATTICE_FILE, LOCATOR_FILE
from tools import tflite
from tools.networks import Encoder, Locator
from tools.shards import load_shards, unpack_input

_RANGE_CROPS = 400
_LOGIT_LIMIT = 6.0


class Maps(nn.Module):
    """Channels last, and outputs clipped to the range that matters so that 8 bits resolve it."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, crop: Tensor) -> Tensor:
        output: Tensor = self.network(crop, _LOGIT_LIMIT)
        return output.permute(0, 2, 3, 1)


class _Crops:
    """Feeds the quantiser, which measures the range of each activation."""

    def __init__(self, crops: Floats) -> None:
        self._inputs: Iterator[dict[str, Floats]] = ({"crop": crop[None, None]} for crop in crops)

    def get_next(self) -> dict[str, Floats] | None:
        return next(self._inputs, None)


def export(network: nn.Module, crops: Floats, path: Path, int8: bool = True) -> None:
    crops = crops[:_RANGE_CROPS]
    example = torch.from_numpy(crops[:1, None])
    program = torch.onnx.export(network.cpu().eval(), (example,), input_names=["crop"], opset_version=18, verbose=False)
    assert program is not None
    model = program.model_proto
    # The exporter notes each node's source file, which is nobody else's business.
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        del part.metadata_props[:]
    if not int8:
        onnx.save(model, path)
        return
    with tempfile.TemporaryDirectory() as scratch:
        onnx.save(model, Path(scratch) / "float.onnx")
        quantize_static(
            Path(scratch) / "float.onnx",
            path,
            _Crops(crops),
            quant_format=QuantFormat.QDQ,
            activation_type=QuantType.QUInt8,
            weight_type=QuantType.QInt8,
            per_channel=True,
            reduce_range=True,  # Full 8-bit weights overflow on x86 processors without VNNI.
        )


def copy_locator(source: Path, folder: Path) -> None:
    """Begin a model folder that differs from `source` in its encoder alone."""
    if folder.resolve() == source.resolve():
        raise InputError(f"{folder} holds the model that the training starts from")
    folder.mkdir(parents=True, exist_ok=True)
    for file in (LOCATOR_FILE, LATTICE_FILE):
        shutil.copyfile(source / file, folder / file)


def main(locator_run: Path, encoder_run: Path, folder: Path, int8: bool = True) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for file, network, run in ((LOCATOR_FILE, Locator(), locator_run), (ENCODER_FILE, Encoder(), encoder_run)):
        network.load_state_dict(torch.load(run / "checkpoint.pt", map_location="cpu")["network"])
        crops = load_shards([min((run / "data").glob("*.npz"))])["crops"]
        export(Maps(network), unpack_input(crops.reshape(-1, *crops.shape[-2:])), folder / file, int8)
    if int8:
        tflite.main(folder)


if __name__ == "__main__":
    typer.run(main)
