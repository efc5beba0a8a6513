"""Every method on every data set: python -m benchmarks.accuracy WORK --data DATA

WORK keeps the data sets, the templates and the scores, so that a second run is quick. With DATA it holds real irises.
"""

import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from benchmarks.suite import real_trials, simulator_trials, unseen_trials
from edgeiris.evaluation.evaluate import Settings, evaluate
from edgeiris.evaluation.method import MethodChoice
from edgeiris.evaluation.metrics import Verification
from edgeiris.evaluation.protocols import ALL_PAIRS
from tools.command import run

Results = dict[str, dict[str, Verification]]  # by test and method
_FARS = ("1e-3", "1e-4")
_PAIRS_FOR_1E_5 = 900_000


def _cell(rates: Verification, fars: tuple[str, ...]) -> str:
    return " / ".join(f"{100 * rates.frr_at_far[far]:.2f}{'†' * rates.points[far].extrapolated}" for far in fars)


def table(results: Results) -> Iterator[str]:
    """False rejects in percent, at each FAR."""
    ours, *_ = methods = list(next(iter(results.values())))
    yield f"| Test | Genuine / impostor pairs | {' | '.join(methods)} | {ours} at 1e-4: errors, interval |"
    yield "| --- " * (3 + len(methods)) + "|"
    for test, row in results.items():
        own, point = row[ours], row[ours].points["1e-4"]
        fars = (*_FARS, "1e-5") if own.impostor_pairs > _PAIRS_FOR_1E_5 else _FARS
        low, high = (100 * end for end in point.frr_interval)
        cells = [test, f"{own.genuine_pairs:,} / {own.impostor_pairs:,}", *(_cell(each, fars) for each in row.values())]
        yield f"| {' | '.join(cells)} | {point.false_rejects:,}; {low:.1f} to {high:.1f} |"


def main(
    work: Path,
    data: Annotated[Path | None, typer.Option(help="The folder that holds iitd/.")] = None,
    model: Annotated[Path | None, typer.Option(help="In place of the shipped one.")] = None,
    normfree: Annotated[Path | None, typer.Option(help="A folder from tools.baselines.train.")] = None,
    normkeep: Annotated[Path | None, typer.Option(help="The same.")] = None,
    layer: Annotated[Path | None, typer.Option(help="A folder from tools.periocular.study.")] = None,
    codes: Annotated[bool, typer.Option(help="Run the Gabor and the ordinal code.")] = True,
    quick: Annotated[bool, typer.Option(help="Smaller sets with other seeds, for development.")] = False,
) -> None:
    started, methods = time.monotonic(), {"edgeiris": MethodChoice(model=model)}
    if codes:
        methods |= {name: MethodChoice(f"tools.baselines.codes:{name.lower()}") for name in ("Gabor", "ordinal")}
    for name, factory, folder in (
        ("NormFree", None, normfree),
        ("NormKeep", "tools.baselines.vectors:normkeep", normkeep),
        ("one-shot", "tools.periocular.crops:layer", layer),
    ):
        methods |= {name: MethodChoice(factory, folder)} if folder else {}
    work.mkdir(0o700, parents=True, exist_ok=True)
    trials = [*(real_trials(data, work, quick) if data else ()), *simulator_trials(work, quick)]
    results: Results = {}
    for trial in trials if quick else [*trials, *unseen_trials(work)]:
        for name, method in methods.items():
            print(f"{time.monotonic() - started:.0f} s: {name} on {trial.name}", file=sys.stderr, flush=True)
            summary = evaluate(trial.dataset, Settings(trial.protocols, method, trial.max_pairs, cache=work)).summary
            for protocol, rates in summary.protocols.items():
                results.setdefault(trial.name + f", {protocol}" * (protocol != ALL_PAIRS), {})[name] = rates
    (work / "accuracy.json").write_bytes(msgspec.json.encode(results))
    print(*table(results), f"\n{time.monotonic() - started:.0f} s in all", sep="\n")


if __name__ == "__main__":
    run(main)
