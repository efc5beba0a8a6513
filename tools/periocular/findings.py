"""The study's results, as tables and a plot."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from tools.periocular.splits import COMPLETE

Rates = dict[str, float]  # by split


@dataclass(frozen=True, slots=True)
class Curve:
    data: str
    backbone: str
    weights: str
    aligned: bool
    layers: dict[str, Rates]  # first to last

    @property
    def title(self) -> str:
        return self.weights if self.aligned else f"{self.weights}, unaligned"

    def best(self, split: str = COMPLETE) -> str:
        return min(self.layers, key=lambda layer: self.layers[layer][split])

    def depth(self, layer: str) -> float:
        return (list(self.layers).index(layer) + 1) / len(self.layers)


@dataclass(frozen=True, slots=True)
class Findings:
    pairs: dict[str, dict[str, tuple[int, int]]]  # by data set and split: genuine, impostor
    curves: list[Curve]
    classical: dict[str, dict[str, Rates]]  # by data set and method

    def tables(self) -> Iterator[str]:
        yield "Equal error rates in percent.\n"
        yield "| Data | Method | Weights | Best layer | Its depth | EER | Last layer's EER |\n" + "| --- " * 7 + "|"
        for curve in self.curves:
            best, last = curve.best(), list(curve.layers)[-1]
            rates = " | ".join(f"{100 * curve.layers[layer][COMPLETE]:.2f}" for layer in (best, last))
            yield f"| {curve.data} | {curve.backbone} | {curve.title} | {best} | {curve.depth(best):.2f} | {rates} |"
        for data, methods in self.classical.items():
            yield from (f"| {data} | {name} | | | | {100 * each[COMPLETE]:.2f} | |" for name, each in methods.items())
        stock = [curve for curve in self.curves if curve.title == "imagenet"]
        for tested in stock:
            splits = self.pairs[tested.data]
            yield f"\n{tested.backbone} with ImageNet weights, tested on {tested.data}:\n"
            yield f"| Layer chosen on | Depth | {' | '.join(splits)} |\n" + "| --- " * (2 + len(splits)) + "|"
            for source in (curve for curve in stock if curve.backbone == tested.backbone):
                for split in splits if source is tested else [COMPLETE]:
                    layer = source.best(split)
                    rates = " | ".join(f"{100 * rate:.2f}" for rate in tested.layers[layer].values())
                    yield f"| {source.data}, {split} | {source.depth(layer):.2f} | {rates} |"

    def plot(self, path: Path) -> None:
        backbones = list(dict.fromkeys(curve.backbone for curve in self.curves))
        figure = Figure((4.6 * len(backbones) + 1.8, 3.2 * len(self.pairs)), layout="constrained")
        grid = figure.subplots(len(self.pairs), len(backbones), squeeze=False, sharey="row")
        for data, row in zip(self.pairs, grid, strict=True):
            for backbone, axes in zip(backbones, row, strict=True):
                for curve in (each for each in self.curves if (each.data, each.backbone) == (data, backbone)):
                    rates = [100 * rates[COMPLETE] for rates in curve.layers.values()]
                    axes.plot(np.arange(1, len(rates) + 1) / len(rates), rates, label=curve.title, linewidth=1.2)
                for (name, each), style in zip(self.classical[data].items(), (":", "--", "-."), strict=False):
                    axes.axhline(100 * each[COMPLETE], color="grey", linestyle=style, linewidth=1, label=name)
                axes.set(xlabel="relative depth", ylabel="EER, %")
                axes.set_title(f"{backbone} on {data}", parse_math=False)
                axes.grid(alpha=0.3)
        figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside right upper", frameon=False)
        figure.savefig(path, dpi=80, metadata={"Software": None})
