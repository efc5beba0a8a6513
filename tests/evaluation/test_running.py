"""Whole evaluations of simulated frames."""

from dataclasses import replace

import numpy as np
import pytest

from edgeiris import Recognizer
from edgeiris.evaluation import scoring
from edgeiris.evaluation.evaluate import Settings, evaluate
from edgeiris.evaluation.method import MethodChoice
from edgeiris.evaluation.pair_tables import write_scores
from edgeiris.views.report import html_report
from edgeiris_capture.dataset import load_dataset
from edgeiris_capture.errors import InputError
from edgeiris_capture.synthetic.recording import write_grid
from edgeiris_capture.synthetic.simulator import Grid


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("eyes")
    write_grid(folder, Grid(subjects=3, wearings=[1, 2], gaze=[5, 8], brightness=[2, 10], frames=2))
    return load_dataset(folder)


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="module")
def evaluation(dataset, cache):
    return evaluate(dataset, Settings(cache=cache))


def test_attempts_let_owners_in_and_nobody_else(evaluation):
    attempts = evaluation.summary.attempts
    assert (attempts.frr.count, attempts.frr.total, attempts.far.count, attempts.far.total) == (0, 6, 0, 12)
    assert attempts.far_extrapolated


def test_a_second_run_reads_and_scores_nothing_and_the_cache_is_sealed(dataset, cache, evaluation, monkeypatch):
    monkeypatch.setattr(scoring, "read_image", None)
    monkeypatch.setattr(Recognizer, "compare_all", None)
    again = evaluate(dataset, Settings(list(evaluation.pools), cache=cache))
    assert again.summary.protocols == evaluation.summary.protocols
    assert evaluation.summary.model.encode() not in b"".join(path.read_bytes() for path in cache.iterdir())


def test_scoring_in_tiles_changes_nothing(dataset, cache, evaluation, monkeypatch):
    monkeypatch.setattr(scoring, "_TILE_BITS", 5)
    monkeypatch.setattr(scoring, "_BATCH_PAIRS", 300)
    assert np.array_equal(evaluate(dataset, Settings(["all-pairs"], cache=cache)).table.scores, evaluation.table.scores)


def test_scores_go_out_and_come_in_as_csv(dataset, evaluation, tmp_path):
    write_scores(tmp_path / "scores.csv", dataset.samples, evaluation.table.pairs, evaluation.table.scores)
    again = evaluate(dataset, Settings(scores=tmp_path / "scores.csv")).summary.protocols
    assert {name: each.frr_at_far for name, each in again.items()} == {
        name: each.frr_at_far for name, each in evaluation.summary.protocols.items()
    }


def test_without_a_manifests_quality_the_gate_labels_much_the_same_pairs(dataset, cache, evaluation):
    bare = replace(dataset, samples=[replace(sample, scores=None) for sample in dataset.samples])
    summary = evaluate(bare, Settings(["control"], cache=cache)).summary
    assert summary.quality_labels == "the gate"
    assert summary.protocols["control"].genuine_pairs == pytest.approx(
        evaluation.summary.protocols["control"].genuine_pairs, rel=0.4
    )


@pytest.mark.parametrize("factory", ["gabor", "ordinal"])
def test_another_method_faces_the_same_pairs(factory, dataset, cache, evaluation):
    method = MethodChoice(f"tools.baselines.codes:{factory}")
    theirs = evaluate(dataset, Settings(["control"], method, cache=cache)).summary.protocols["control"]
    assert theirs.genuine_pairs == evaluation.summary.protocols["control"].genuine_pairs and theirs.eer < 0.1
    with pytest.raises(InputError, match="module:factory"):
        evaluate(dataset, Settings(method=MethodChoice(f"{factory}:missing")))


def test_the_report_shows_in_a_browser_with_nothing_fetched_and_text_as_text(dataset, evaluation, tmp_path, browser):
    title = "<script>document.body.remove()</script>"
    (tmp_path / "report.html").write_text(html_report(evaluation, dataset, title, Recognizer()))
    browser.get((tmp_path / "report.html").as_uri())
    pictures = browser.execute_script("return [...document.images].map(i => [i.naturalWidth, i.src.slice(0, 5)])")
    rows = [row.text.split()[0] for row in browser.find_elements("css selector", "#rates tbody tr:first-child")]
    assert browser.find_element("tag name", "h1").text == title
    assert rows == list(evaluation.summary.protocols)
    assert len(pictures) == 29 and all(width > 100 and scheme == "data:" for width, scheme in pictures)
