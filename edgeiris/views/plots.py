"""Plots of error rates and of times."""

import io
from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from edgeiris.evaluation.timing import Timing
from edgeiris_capture.arrays import Floats, Integers

_LEAST_RATE = 1e-4  # on a log axis


def _saved(figure: Figure, kind: str = "svg") -> bytes:
    data = io.BytesIO()
    figure.savefig(data, format=kind, metadata={"Date": None, "Creator": None})
    return data.getvalue()


def det_curves(scores: Mapping[str, tuple[Floats, Floats]]) -> bytes:
    """For each protocol, its genuine and its impostor scores."""
    figure = Figure((7, 4.2), layout="constrained")
    axes = figure.subplots()
    for name, (genuine, impostors) in scores.items():
        passing = np.unique(np.geomspace(1, len(impostors), 120).astype(int))
        rejected = np.searchsorted(np.sort(genuine), np.sort(impostors)[-passing], "right") / len(genuine)
        axes.loglog(passing / len(impostors), np.maximum(rejected, _LEAST_RATE), label=name)
    axes.set(xlabel="false accept rate", ylabel="false reject rate", ylim=(_LEAST_RATE, 1))
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper", frameon=False)
    return _saved(figure)


def histograms(genuine: Floats, impostors: Floats, threshold: float) -> bytes:
    figure = Figure((7, 3.2), layout="constrained")
    axes, genuine = figure.subplots(), genuine[np.isfinite(genuine)]
    edges = np.histogram_bin_edges(np.r_[genuine, impostors.min(), impostors.max()], 80)
    for name, scores in (("impostor", impostors), ("genuine", genuine)):
        axes.stairs(np.histogram(scores, edges)[0], edges, fill=True, alpha=0.55, label=name)
    axes.axvline(threshold, color="black", linestyle=":", label="threshold")
    axes.set(xlabel="score", ylabel="pairs", yscale="log", ylim=(0.5, None))
    axes.legend(frameon=False)
    return _saved(figure)


def error_map(first: Integers, second: Integers, rejected: Integers, name: str) -> bytes:
    """False rejects in percent, by the label on each side of a pair."""
    values, places = np.unique([first, second], return_inverse=True)
    cells, size = np.ravel_multi_index(tuple(places.reshape(2, -1)), (len(values),) * 2), len(values)
    errors, pairs = (np.bincount(cells, weights, size**2).reshape(size, size) for weights in (rejected, None))
    with np.errstate(invalid="ignore"):
        percent = 100 * (errors + errors.T) / (pairs + pairs.T)
    figure = Figure((4.6, 4.2), layout="constrained")
    axes, most = figure.subplots(), max(np.nanmax(percent), 1)
    axes.imshow(percent, cmap="Reds", vmin=0, vmax=most)
    for (row, column), value in np.ndenumerate(percent):
        if np.isfinite(value):
            colour = "white" if value > 0.6 * most else "black"
            axes.text(column, row, f"{value:.0f}", ha="center", va="center", size=8, color=colour)
    ticks = {"xticks": range(size), "yticks": range(size), "xticklabels": values, "yticklabels": values}
    axes.set(xlabel=name, ylabel=name, **ticks)
    return _saved(figure)


def error_by_quality(worse_scores: Mapping[str, Floats], rejected: Integers) -> bytes:
    """For each quality, the lower score of each genuine pair."""
    figure = Figure((9, 4.6), layout="constrained")
    for axes, (name, scores) in zip(figure.subplots(2, 3, sharey=True).flat, worse_scores.items(), strict=True):
        known = np.flatnonzero(np.isfinite(scores))
        parts = [part for part in np.array_split(known[np.argsort(scores[known])], 10) if len(part)]
        axes.plot([scores[part].mean() for part in parts], [100 * rejected[part].mean() for part in parts], "o-")
        axes.set(xlabel=name)
        axes.grid(alpha=0.3)
    figure.supylabel("false rejects, %", size=10)
    return _saved(figure)


def stage_times(runtimes: Mapping[str, Mapping[str, Timing]], title: str, kind: str) -> bytes:
    figure = Figure((8, 4.6), layout="constrained")
    axes, height = figure.subplots(), 0.8 / len(runtimes)
    stages = list(dict.fromkeys(stage for timings in runtimes.values() for stage in timings))
    for number, (name, timings) in enumerate(runtimes.items()):
        rows = [stages.index(stage) - 0.4 + (number + 0.5) * height for stage in timings]
        p50, p99 = np.transpose([(each.p50_ms, each.p99_ms) for each in timings.values()])
        bars = axes.barh(rows, p50, height, xerr=[0 * p50, p99 - p50], label=name)
        axes.bar_label(bars, [f"{ms:.3g}" for ms in p50], padding=3, size=8)
    axes.set_yticks(range(len(stages)), [stage.replace("_", " ") for stage in stages])
    axes.set(xlabel="ms: the median, and a line to p99", title=title, ylim=(len(stages) - 0.5, -0.5))
    axes.margins(x=0.1)
    axes.legend(frameon=False)
    return _saved(figure, kind)
