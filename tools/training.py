"""The training loop: seeded by step, and resumed from its checkpoint."""

import copy
import math
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from edgeiris_capture.arrays import Floats, Grey

Losses = dict[str, Tensor]
BatchLosses = Callable[[nn.Module, np.random.Generator, float], Losses]  # the last is the progress, from 0 to 1

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
_CHECKPOINT_STEPS = 500
_WARM_UP_STEPS = 200
_BATCHES = 2  # a step, side by side: networks this small use two cores better that way than on one batch


def tensor(array: Grey) -> Tensor:
    return torch.from_numpy(np.ascontiguousarray(array)).to(DEVICE).float()


def forward(network: nn.Module, crops: Floats) -> Tensor:
    with torch.autocast(DEVICE, torch.bfloat16):
        outputs: Tensor = network(tensor(crops)[:, None].contiguous(memory_format=torch.channels_last))
    return outputs.float()


def _as_matrix(filters: Tensor) -> Tensor:
    return filters.permute(0, 2, 3, 1).view(len(filters), -1)


@contextmanager
def _backpropagation(network: nn.Module, batch_losses: BatchLosses) -> Iterator[Callable[[list[int], float], Losses]]:
    """Gives a function of a seed and the progress, which leaves the summed gradients in the network."""
    replicas = [network, *(copy.deepcopy(network) for _ in range(_BATCHES - 1))]
    siblings = list(zip(*(replica.parameters() for replica in replicas), strict=True))
    for parameter, *copies in siblings:
        for each in copies:
            each.data = parameter.data

    def one_batch(number: int, seed: list[int], progress: float) -> Losses:
        replicas[number].zero_grad()
        losses = batch_losses(replicas[number], np.random.default_rng([*seed, number]), progress)
        torch.autograd.backward(list(losses.values()))
        return losses

    def backpropagate(seed: list[int], progress: float) -> Losses:
        losses = list(pool.map(lambda number: one_batch(number, seed, progress), range(_BATCHES)))
        for parameter, *copies in siblings:
            for each in copies:
                if parameter.grad is not None and each.grad is not None:
                    parameter.grad += each.grad
        return losses[0]

    threads = torch.get_num_threads()
    torch.set_num_threads(max(threads // _BATCHES, 1))
    try:
        with ThreadPoolExecutor(_BATCHES) as pool:
            yield backpropagate
    finally:
        torch.set_num_threads(threads)


def train(
    network: nn.Module, batch_losses: BatchLosses, checkpoint: Path, steps: int, seed: int, learning_rate: float = 0.006
) -> None:
    network.to(DEVICE, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    parameters = list(network.parameters())
    # Muon converges in far fewer steps than Adam on the inner filters. It takes them as matrices.
    filters = {each: _as_matrix(each.detach()) for each in parameters[1:-2] if each.ndim == 4 and each.shape[1] > 1}
    optimisers = [
        torch.optim.Muon(list(filters.values()), weight_decay=0.03, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW([p for p in parameters if p not in filters], weight_decay=0, fused=True),
    ]
    done, seconds = 0, 0.0
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=DEVICE)
        network.load_state_dict(saved["network"])
        for optimiser, state in zip(optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(state)
        done, seconds = saved["step"], saved["seconds"]

    started, history = time.monotonic() - seconds, defaultdict(list)
    warm_up = min(_WARM_UP_STEPS, steps / 5)
    with _backpropagation(network, batch_losses) as backpropagate:
        for step in range(done + 1, steps + 1):
            for name, loss in backpropagate([seed, step], step / steps).items():
                history[name].append(loss.item())
            nn.utils.clip_grad_norm_(parameters, 2.0 * _BATCHES)
            for parameter, matrix in filters.items():
                matrix.grad = None if parameter.grad is None else _as_matrix(parameter.grad)
            share = min(step / warm_up, 0.01 + math.cos(math.pi / 2 * step / steps) ** 2)
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = learning_rate * share
                optimiser.step()
            if step % _CHECKPOINT_STEPS == 0 or step == steps:
                seconds = time.monotonic() - started
                state = {"network": network.state_dict(), "optimisers": [each.state_dict() for each in optimisers]}
                unfinished = checkpoint.with_suffix(".part")
                torch.save({**state, "step": step, "seconds": seconds}, unfinished)
                unfinished.replace(checkpoint)
                means = "  ".join(f"{name} {np.mean(values):.4f}" for name, values in history.items())
                print(f"step {step}/{steps}  {seconds:.0f} s  {means}", file=sys.stderr, flush=True)
                history.clear()
