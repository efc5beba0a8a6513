"""Time the commands that read many files: python -m benchmarks.files WORK

The frames repeat those of the simulator's test set, each with a byte of its own, so that no cache knows them.
"""

import csv
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path

import psutil
import typer

from benchmarks.suite import simulator_trials
from edgeiris_capture.dataset import MANIFEST


def _repeated(source: Path, folder: Path, count: int) -> Path:
    with (source / MANIFEST).open(newline="") as file:
        rows = list(csv.DictReader(file))
    folder.mkdir()
    with (folder / MANIFEST).open("w", newline="") as file:
        manifest = csv.DictWriter(file, list(rows[0]))
        manifest.writeheader()
        for number, row in enumerate(islice(cycle(rows[::3] if count < 1000 else rows), count)):
            turn = number // len(rows)
            (folder / f"{number}.png").write_bytes((source / row["path"]).read_bytes() + bytes([turn]))
            manifest.writerow(row | {"path": f"{number}.png", "subject": f"{turn}-{row['subject']}"})
    return folder


def _timed(name: str, cache: Path, *words: object) -> None:
    started, most = time.perf_counter(), 0
    command, environment = (
        [sys.executable, "-m", "edgeiris", *map(str, words)],
        os.environ | {"XDG_CACHE_HOME": str(cache)},
    )
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=environment) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                most = max(most, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))
            time.sleep(0.1)
    print(f"{name}: {time.perf_counter() - started:.1f} s, {most >> 20} MB, status {process.returncode}", flush=True)


def main(work: Path) -> None:
    source = simulator_trials(work, quick=False)[0].dataset.root
    for count in (100, 20_000):
        with tempfile.TemporaryDirectory() as scratch:
            data, cache = _repeated(source, Path(scratch) / "data", count), Path(scratch) / "cache"
            _timed(f"evaluate, {count} files", cache, "evaluate", data, "--protocol", "any")
            _timed(f"calibrate after it, {count} files", cache, "calibrate", data, "--out", Path(scratch) / "out.json")
            _timed(f"doctor, {count} files", cache, "doctor", data, "--picture", Path(scratch) / "out.png")
            page = work / f"replay-{count}.html"
            _timed(f"replay, {count} files", cache, "replay", data, "--enroll", source / "001", "--html", page)
            print(f"its page: {page.stat().st_size >> 20} MB")


if __name__ == "__main__":
    typer.run(main)
