"""Take a trained network back out of a model folder, so that training can go on from it."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from edgeiris_capture.arrays import Floats


def load_exported(network: nn.Module, path: Path, crops: Floats) -> None:
    """The export folded each batch norm into its convolution. `crops` give the statistics that unfold it again."""
    convolutions = [module for module in network.modules() if isinstance(module, nn.Conv2d)]
    norms = [module for module in network.modules() if isinstance(module, nn.BatchNorm2d)]
    biases = []
    for convolution, (weight, bias) in zip(convolutions, _convolutions(path), strict=True):
        convolution.weight.data.copy_(weight)
        if convolution.bias is None:
            biases.append(bias)
        else:
            convolution.bias.data.copy_(bias)
    bias_of = dict(zip(norms, biases, strict=True))

    def unfold(norm: nn.BatchNorm2d, inputs: tuple[Tensor]) -> None:
        variance, mean = torch.var_mean(inputs[0], dim=(0, 2, 3))
        scale, shift = (variance + norm.eps).sqrt(), mean + bias_of[norm]
        norm.load_state_dict({"running_mean": mean, "running_var": variance, "weight": scale, "bias": shift}, False)

    hooks = [norm.register_forward_pre_hook(unfold) for norm in norms]
    with torch.no_grad():
        network.eval()(torch.from_numpy(crops[:, None]))
    for hook in hooks:
        hook.remove()


def _convolutions(path: Path) -> Iterator[tuple[Tensor, Tensor]]:
    graph = onnx.load(path).graph
    values = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
    for node in graph.node:
        if node.op_type == "DequantizeLinear" and node.input[0] in values:
            steps, scale = (values[name] for name in node.input[:2])  # Weights are symmetric about zero.
            values[node.output[0]] = (steps.T * scale).T.astype(np.float32)
    for node in graph.node:
        if node.op_type == "Conv":
            yield torch.tensor(values[node.input[1]]), torch.tensor(values[node.input[2]])
