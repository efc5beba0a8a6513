"""Do templates agree between machines and runtimes? python -m benchmarks.agreement write|check FILE.npz"""

import platform
from pathlib import Path
from typing import Literal

import numpy as np
import typer

from benchmarks.harness import open_eye_frames
from edgeiris import Recognizer, Template
from edgeiris_models.runtimes import BACKENDS

# Of a template's score against itself. OpenCV's warp rounds a few pixels otherwise on ARM, which moves the ellipses.
_LEAST_SHARE = 0.85


def main(action: Literal["write", "check"], saved: Path) -> None:
    if action == "write":
        frames, recognizer = [frame for subject in range(21, 27) for frame in open_eye_frames(subject, 2)], Recognizer()
        kept = {bytes(template): frame for frame in frames if (template := recognizer.read(frame).template)}
        np.savez(saved, frames=[*kept.values()], templates=[np.frombuffer(data, np.uint8) for data in kept])
        return
    given = np.load(saved)
    theirs = [Template.from_bytes(data.tobytes()) for data in given["templates"]]
    for backend in BACKENDS:
        recognizer = Recognizer(backend)
        ours = [template for frame in given["frames"] if (template := recognizer.read(frame).template)]
        same = sum(bytes(a) == bytes(b) for a, b in zip(ours, theirs, strict=True))
        crossed, own = recognizer.compare_all(ours, theirs), recognizer.compare_all(theirs, theirs)
        share = (crossed.diagonal() / own.diagonal()).min()
        moved = np.abs(crossed - own)[~np.eye(len(own), dtype=bool)]
        print(
            f"{platform.machine()}, {backend}: {same} of {len(ours)} templates are the same bytes; each keeps "
            f"{share:.1%} of its own score or more; "
            f"other scores move by {moved.mean():.2f} on average and {moved.max():.2f} at most"
        )
        if share < _LEAST_SHARE:
            raise typer.Exit(1)


if __name__ == "__main__":
    typer.run(main)
