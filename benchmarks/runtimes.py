"""Errors at the shipped thresholds in each runtime, and across the two: python -m benchmarks.runtimes WORK DATA"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.suite import real_trials, simulator_trials
from edgeiris import Recognizer, Template
from edgeiris.evaluation.evaluate import Settings, evaluate
from edgeiris.evaluation.method import MethodChoice
from edgeiris_capture.arrays import Floats, Grey
from tools.command import run

_FAR = 1e-4
_Both = tuple[Template, Template]


@dataclass(frozen=True, slots=True)
class _Reading:
    template: _Both | None


class Crossed:
    """Each pair sets a template from onnxruntime against one from LiteRT."""

    def __init__(self) -> None:
        self._onnx, self._litert = Recognizer("onnx"), Recognizer("litert")
        self.model = self._onnx.model

    def read(self, frame: Grey, gate: bool) -> _Reading:
        first, second = (each.read(frame, gate).template for each in (self._onnx, self._litert))
        return _Reading((first, second) if first and second else None)

    def compare_all(self, probes: Sequence[_Both], gallery: Sequence[_Both]) -> Floats:
        return self._onnx.compare_all([each[0] for each in probes], [each[1] for each in gallery])


def main(work: Path, data: Path) -> None:
    methods = {name: MethodChoice(backend=name) for name in ("onnx", "litert")}
    methods["crossed"], threshold = MethodChoice("benchmarks.runtimes:Crossed"), Recognizer().threshold(_FAR)
    for trial in (real_trials(data, work, False)[0], simulator_trials(work, True)[1]):
        for name, method in methods.items():
            result = evaluate(trial.dataset, Settings(trial.protocols, method, trial.max_pairs, cache=work))
            pool = result.pools[trial.protocols[0]]
            genuine, impostors = result.table.of(pool.genuine), result.table.of(pool.impostors)
            rejects, accepts = (genuine < threshold).sum(), (impostors >= threshold).sum()
            print(f"{trial.name}, {name}: {rejects} of {len(genuine)} rejected, {accepts} of {len(impostors)} accepted")


if __name__ == "__main__":
    run(main)
