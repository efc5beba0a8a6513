"""edgeiris and its peers on one thread, taking turns: python -m benchmarks.side_by_side WORK

It needs the train extra. WORK keeps the IR-50, whose weights are random, since they do not change its speed.
"""

import json
import os
import subprocess
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import astuple, replace
from itertools import pairwise
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import typer

from benchmarks.harness import open_eye_frames
from benchmarks.suite import TEST_SEED
from edgeiris import Recognizer
from edgeiris.evaluation.timing import Timing, seconds_of
from edgeiris.recognition.crop import EMBEDDER_SIZE
from edgeiris_capture.synthetic.render import render
from edgeiris_models.runtimes import BACKENDS, Network, Runtime
from tools.baselines.resnet import resnet
from tools.camera_sets import camera_scenes
from tools.export import export
from tools.scenes import framed

_HEAD_ON_FRAMES = 6


def _ir50(path: Path) -> Network:
    if not path.exists():
        crops = np.random.default_rng(0).standard_normal((4, EMBEDDER_SIZE, EMBEDDER_SIZE), np.float32)
        export(resnet("ir50", EMBEDDER_SIZE, EMBEDDER_SIZE), crops, path)
    return Runtime("onnx").load(path)


def _write_head_on(path: Path) -> None:
    """open-iris refuses eyes that are far off axis, so it gets easier frames of the same size."""
    scenes = (camera_scenes(TEST_SEED, 1, "glints", eye)[0] for eye in range(_HEAD_ON_FRAMES))
    dark = (replace(scene, pose=replace(scene.pose, pupil_radius=2.0, openness=1.1)) for scene in scenes)
    frames, truths = zip(*(render(framed(scene, 100, (320, 320), (640, 640))) for scene in dark), strict=True)
    np.savez(path, frames=frames, ellipses=[(astuple(truth.iris), astuple(truth.pupil)) for truth in truths])


def main(
    work: Path,
    open_iris: Annotated[Path | None, typer.Option(help="The Python of an environment that has open-iris.")] = None,
    model: Annotated[Path | None, typer.Option(help="Another model folder, such as the float export.")] = None,
    rounds: int = 8,
) -> None:
    cv2.setNumThreads(1)
    work.mkdir(parents=True, exist_ok=True)
    frames = [frame for subject in range(21, 31) for frame in open_eye_frames(subject)]
    ours = {f"edgeiris, {name}": Recognizer(name) for name in BACKENDS}
    ours |= {str(model): Recognizer("onnx", model=model)} if model else {}
    ir50, crop = _ir50(work / "ir50.onnx"), np.ones((EMBEDDER_SIZE, EMBEDDER_SIZE), np.float32)
    seconds: dict[tuple[str, str], list[float]] = defaultdict(list)
    with ExitStack() as stack:
        if open_iris:
            _write_head_on(work / "head-on.npz")
            command = [open_iris, Path(__file__).with_name("open_iris_timer.py"), work / "head-on.npz"]
            one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
            pipe = subprocess.PIPE
            peer = stack.enter_context(subprocess.Popen(command, stdin=pipe, stdout=pipe, bufsize=0, env=one_thread))
        for _ in range(rounds):
            for name, recognizer in ours.items():
                usable = {template: frame for frame in frames if (template := recognizer.read(frame).template)}
                recognizer.compare_all([*usable], [*usable])
                seconds["frame", name] += [seconds_of(recognizer.read, frame) for frame in 5 * [*usable.values()]]
                seconds["pair", name] += [seconds_of(recognizer.compare, *pair) for pair in pairwise(5 * [*usable])]
            seconds["frame", "IR-50 in int8, the network alone"] += [seconds_of(ir50, crop) for _ in range(8)][1:]
            if open_iris and peer.stdin and peer.stdout:
                peer.stdin.write(b"\n")
                for task, times in zip(("frame", "pair"), json.loads(peer.stdout.readline()), strict=True):
                    seconds[task, "open-iris, without segmentation"] += times
    for (task, name), times in sorted(seconds.items()):
        ratios = ", ".join(f"{np.median(times) / np.median(seconds[task, each]):.1f}" for each in ours)
        print(f"{task:<6}{name:<36}{Timing.of(times)}; times each of ours: {ratios}")


if __name__ == "__main__":
    typer.run(main)
