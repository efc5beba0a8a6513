"""The command that measures speed."""

import platform
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edgeiris.cli.options import json_option, model_option
from edgeiris.cli.output import progress, report
from edgeiris_capture.errors import InputError

if TYPE_CHECKING:
    from edgeiris.evaluation.bench import Cost
    from edgeiris.evaluation.timing import Clip
    from edgeiris_capture.arrays import Grey

_MOST_FRAMES = 100
_MOST_BYTES = 256 << 20


@click.command()
@click.argument("source", type=Path, required=False)
@click.option("--runs", type=click.IntRange(1, 1000000), default=1000)
@click.option("--rate", type=click.FloatRange(1, 2000), default=90, help="Frames a second of each eye, in the stream.")
@click.option("--seconds", type=click.FloatRange(0.1, 3600), default=2, help="How long the stream plays.")
@click.option("--backend", multiple=True, help="onnx or litert; by default, each that is installed.")
@click.option("--config", type=Path, help="The daemon's TOML file, to time its [model] table.")
@click.option("--plot", type=Path, help="Write a chart, as .png or .svg.")
@model_option
@json_option
def bench(
    source: Path | None,
    runs: int,
    rate: float,
    seconds: float,
    backend: Sequence[str],
    config: Path | None,
    plot: Path | None,
    model: Path | None,
    as_json: bool,
) -> None:
    """Time each stage, a cold start and a stream of both eyes, in each runtime.

    SOURCE is a folder of images or a video; by default, simulated 640x640 frames.
    """
    from edgeiris.evaluation.bench import Workload, measure
    from edgeiris.service.config import load_config
    from edgeiris_models.runtimes import BACKENDS, default_backend

    if plot and (plot.suffix.lower() not in (".png", ".svg") or not plot.parent.is_dir()):
        raise InputError(f"{plot}: a chart's name must end in .png or .svg, in a folder that exists")
    settings = load_config(config).model.overridden(folder=model)
    chosen = settings.backend or default_backend()
    installed = [name for name, package in BACKENDS.items() if find_spec(package)]
    names = list(backend) or ([chosen] if config or model else sorted(installed, key=lambda name: name != chosen))
    frames, clip = _given(source) if source else _simulated(min(runs + 10, _MOST_FRAMES // 2), rate)
    workload = Workload(frames, clip, runs, rate, seconds)
    costs = {
        name: measure(settings.overridden(backend=name).load, settings.threads, workload) for name in names or [chosen]
    }
    kind = f"{'given' if source else 'simulated'} {frames[0].shape[1]}x{frames[0].shape[0]}"
    title = f"{runs} runs on {kind} frames, {settings.threads} thread(s), {platform.machine()}"
    if plot:
        from edgeiris.views.plots import stage_times

        timings = {name: cost.stages | cost.stream.reads for name, cost in costs.items()}
        plot.write_bytes(stage_times(timings, title, plot.suffix.lower()[1:]))
    result = {"frames": kind, "machine": platform.machine(), "threads": settings.threads}
    result |= {"stages": next(iter(costs.values())).stages, "runtimes": costs}
    report(as_json, result, title, *(line for name, cost in costs.items() for line in _lines(name, cost)))


def _given(source: Path) -> "tuple[list[Grey], Clip]":
    from edgeiris_capture.frame import BOTH_EYES
    from edgeiris_capture.replay import Replay

    played = Replay(source, paced=False).frames()
    first = next(played)
    frames = [first, *islice(played, min(_MOST_FRAMES, _MOST_BYTES // first.image.size) - 1)]
    images = [frame.image for frame in frames]
    return images, {eye: [frame.image for frame in frames if frame.eye == eye] or images for eye in BOTH_EYES}


def _simulated(count: int, rate: float) -> "tuple[list[Grey], Clip]":
    from edgeiris_capture.frame import BOTH_EYES
    from edgeiris_capture.synthetic.render import render
    from edgeiris_capture.synthetic.simulator import Grid, Simulator

    progress("Rendering frames.")
    shots = list(Grid(subjects=6, brightness=[6], frames=1))
    frames = [render(shot.scene())[0] for shot in shots[:: len(shots) // count]]
    stream = list(islice(Simulator(rate_hz=rate).frames(), 2 * count))
    return frames, {eye: [frame.image for frame in stream if frame.eye == eye] for eye in BOTH_EYES}


def _lines(name: str, cost: "Cost") -> Iterator[str]:
    stream = cost.stream
    yield ""
    yield f"{name:<24}{'p50 ms':>9}{'p99 ms':>9}{'worst ms':>10}"
    for stage, each in (cost.stages | {f"stream, {kind}": each for kind, each in stream.reads.items()}).items():
        yield f"{stage.replace('_', ' '):<24}{each.p50_ms:>9.3f}{each.p99_ms:>9.3f}{each.worst_ms:>10.3f}"
    yield "cold start: " + ", ".join(f"{step.replace('_', ' ')} {ms:.1f} ms" for step, ms in cost.cold_ms.items())
    yield (
        f"both eyes at {stream.rate_hz:g} Hz: {stream.dropped} of {stream.frames} frames dropped, "
        f"{stream.core_share:.0%} of a core"
    )
    yield f"memory: {cost.resident_mb:.0f} MB resident"
