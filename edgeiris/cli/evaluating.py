"""The command that measures error rates."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from edgeiris.cli.options import backend_option, calibration_option, data_argument, json_option, model_option
from edgeiris.cli.output import progress, report
from edgeiris.decision.defaults import DEFAULT_FAR
from edgeiris_capture.errors import InputError
from edgeiris_capture.private import create_private

if TYPE_CHECKING:
    from edgeiris.evaluation.evaluate import Summary
    from edgeiris.evaluation.metrics import Rate, Verification

_PROTOCOLS = "occlusion, dilation, light, gaze, control, fix, select, any, all-pairs or attempts"


@click.command()
@data_argument
@click.option("--protocol", multiple=True, help=f"{_PROTOCOLS}. Repeat it, or leave it out for all.")
@click.option("--html", type=Path, help="Write a report, with pictures of the worst pairs.")
@click.option("--method", help="Another method, as module:factory.")
@click.option("--split", type=click.Choice(["all", "train", "test"]), help="The manifest's, or 7:3 by subject.")
@click.option("--pairs", type=Path, help="A CSV of pairs to evaluate, with the columns a and b.")
@click.option("--scores-in", type=Path, help="A CSV of a, b and score, in place of a method.")
@click.option("--scores-out", type=Path, help="Write every scored pair as such a CSV.")
@click.option(
    "--max-pairs", type=click.IntRange(5, 10**7), default=200000, help="Impostor pairs for each protocol and eye."
)
@click.option("--seed", type=click.IntRange(0), default=0, help="For sampling pairs.")
@click.option("--far", default=DEFAULT_FAR, help="False accept rate for whole attempts.")
@click.option("--cache/--no-cache", default=True, help="Keep templates and scores for the next run.")
@model_option
@calibration_option
@backend_option
@json_option
def evaluate(
    data: Path,
    protocol: Sequence[str],
    html: Path | None,
    method: str | None,
    split: Literal["all", "train", "test"] | None,
    pairs: Path | None,
    scores_in: Path | None,
    scores_out: Path | None,
    max_pairs: int,
    seed: int,
    far: float,
    cache: bool,
    model: Path | None,
    calibration: Path | None,
    backend: str | None,
    as_json: bool,
) -> None:
    """Measure error rates on labelled images.

    DATA is a folder of SUBJECT/{L,R}/FILE, a pattern such as {subject}_{eye}_*.png, or a CSV manifest.
    """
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
