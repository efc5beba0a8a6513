"""The command that measures error rates."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from edgeiris.cli.output import Backend, Calibration, Data, Json, Model, progress, report
from edgeiris.decision.defaults import DEFAULT_FAR
from edgeiris_capture.errors import InputError
from edgeiris_capture.private import create_private

if TYPE_CHECKING:
    from edgeiris.evaluation.evaluate import Summary
    from edgeiris.evaluation.metrics import Rate, Verification

_PROTOCOLS = "occlusion, dilation, light, gaze, control, fix, select, any, all-pairs or attempts"


def evaluate(
    data: Data,
    protocol: Annotated[
        list[str] | None, typer.Option(help=f"{_PROTOCOLS}. Repeat it, or leave it out for all.")
    ] = None,
    html: Annotated[Path | None, typer.Option(help="Write a report, with pictures of the worst pairs.")] = None,
    method: Annotated[str | None, typer.Option(help="Another method, as module:factory.")] = None,
    split: Annotated[
        Literal["all", "train", "test"] | None, typer.Option(help="The manifest's, or 7:3 by subject.")
    ] = None,
    pairs: Annotated[Path | None, typer.Option(help="A CSV of pairs to evaluate, with the columns a and b.")] = None,
    scores_in: Annotated[Path | None, typer.Option(help="A CSV of a, b and score, in place of a method.")] = None,
    scores_out: Annotated[Path | None, typer.Option(help="Write every scored pair as such a CSV.")] = None,
    max_pairs: Annotated[
        int, typer.Option(min=5, max=10**7, help="Impostor pairs for each protocol and eye.")
    ] = 200_000,
    seed: Annotated[int, typer.Option(min=0, help="For sampling pairs.")] = 0,
    far: Annotated[float, typer.Option(help="False accept rate for whole attempts.")] = DEFAULT_FAR,
    cache: Annotated[bool, typer.Option(help="Keep templates and scores for the next run.")] = True,
    model: Model = None,
    calibration: Calibration = None,
    backend: Backend = None,
    as_json: Json = False,
) -> None:
    """Measure error rates on labelled images."""
    from edgeiris.evaluation import evaluate as running
    from edgeiris.evaluation.cache import default_folder
    from edgeiris.evaluation.labels import take_split
    from edgeiris.evaluation.method import MethodChoice
    from edgeiris.evaluation.pair_tables import write_scores
    from edgeiris_capture.dataset import MANIFEST, load_dataset

    inputs = {path.resolve() for path in (data, data / MANIFEST, pairs, scores_in) if path}
    for output in filter(None, (html, scores_out)):
        if output.resolve() in inputs or not output.parent.is_dir():
            raise InputError(f"{output}: it is also an input, or its folder does not exist")
    dataset = take_split(load_dataset(data), split)
    names = [name for option in protocol or () for name in option.split(",")]
    choice, folder = MethodChoice(method, model, calibration, backend), default_folder() if cache else None
    evaluation = running.evaluate(
        dataset, running.Settings(names, choice, max_pairs, seed, far, pairs, scores_in, folder)
    )
    for fault in evaluation.summary.unreadable_files[:10]:
        progress(fault)
    if scores_out:
        write_scores(scores_out, dataset.samples, evaluation.table.pairs, evaluation.table.scores)
    if html:
        from edgeiris.views.report import html_report

        with create_private(html) as file:
            file.write(
                html_report(evaluation, dataset, data.resolve().name, choice.load_gate()).encode(
                    errors="backslashreplace"
                )
            )
    report(as_json, evaluation.summary, *_lines(evaluation.summary))


def _lines(summary: "Summary") -> Iterator[str]:
    failed = "" if summary.failures_to_acquire is None else f"{summary.failures_to_acquire:,} gave no template; "
    yield (
        f"{summary.frames:,} frames of {summary.eyes:,} eyes, {summary.subjects:,} subjects; "
        f"{failed}{summary.stray_files:,} other files passed over"
    )
    if summary.protocols:
        fars = "".join(f"{far:>7} " for far in next(iter(summary.protocols.values())).points)
        yield f"{'':<32}false rejects in % at FAR"
        yield f"{'':<10}{'genuine':>10}{'impostor':>11}{fars}{'EER':>6}{'rank 1':>8}{'rank 5':>8}"
        for name, result in summary.protocols.items():
            yield _row(name, result)
            for form, each in result.eyes.items():
                yield _row(f"  {form}", each) + "".join(
                    f"{100 * (rank.rate or 0):>8.1f}" for rank in each.rank.values()
                )
        yield "* extrapolated: too few pairs to show this FAR. --json and --html add counts and intervals."
    if attempts := summary.attempts:
        yield f"attempts at FAR {attempts.far_setting:g}" + (" (extrapolated)" if attempts.far_extrapolated else "")
        yield f"  not enrolled {_share(attempts.failures_to_enrol)}; impostor accepted {_share(attempts.far)}"
        yield f"  owner not accepted {_share(attempts.frr)}, of which retry {_share(attempts.retry)}"
        yield f"  median frames to accept: {attempts.median_frames_to_accept}"
    yield from (f"not run: {name}, since {why}" for name, why in summary.skipped.items())


def _row(name: str, rates: "Verification") -> str:
    cells = (f"{100 * rates.frr_at_far[far]:>7.2f}{' *'[point.extrapolated]}" for far, point in rates.points.items())
    return f"{name:<10}{rates.genuine_pairs:>10,}{rates.impostor_pairs:>11,}{''.join(cells)}{100 * rates.eer:>6.2f}"


def _share(rate: "Rate") -> str:
    return f"{rate.count:,} of {rate.total:,}"
