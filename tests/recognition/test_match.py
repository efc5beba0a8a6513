import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgeiris.recognition.match import agreement_map, score_all
from edgeiris.recognition.template import SHAPE, SPOKES


def random_template(seed, spread=25, shown=SPOKES):
    cells = np.clip(np.random.default_rng(seed).normal(0, spread, SHAPE), -128, 127).astype(np.int8)
    cells[shown:] = 0
    return cells


def score(a, b):
    return score_all([a], [b])[0, 0]


seeds = st.integers(0, 2**32)
templates = st.builds(random_template, seeds, st.sampled_from([0, 1, 25, 1000]), st.integers(0, SPOKES))


@given(templates, templates)
def test_scores_are_finite_symmetric_and_never_negative(a, b):
    assert np.isfinite(score(a, b)) and score(a, b) == score(b, a) >= 0


@given(st.lists(templates, max_size=3), st.lists(templates, max_size=3))
def test_a_matrix_holds_each_pairs_score(probes, gallery):
    scores = score_all(probes, gallery)
    assert scores.shape == (len(probes), len(gallery))
    assert scores.tolist() == [[score(a, b) for b in gallery] for a in probes]


@given(seeds, st.integers(-4, 4))
def test_a_turn_of_the_eye_costs_little(seed, spokes):
    template = random_template(seed)
    turned = np.roll(template, spokes, axis=0)
    assert score(template, turned) == pytest.approx(score(template, template), rel=0.1)


@given(seeds)
def test_less_overlap_is_less_evidence(seed):
    whole = random_template(seed)
    scores = [score(whole, random_template(seed, shown=shown)) for shown in (0, 2, 18, 36, SPOKES)]
    assert scores[0] == 0 and scores == sorted(scores)


@given(seeds, st.integers(-4, 4))
def test_the_agreement_map_lights_the_part_that_is_shared(seed, spokes):
    probe, other = random_template(seed), random_template(seed + 1)
    other[:36] = probe[:36]
    agreement = agreement_map(probe, np.roll(other, spokes, axis=0))
    assert agreement[:36].min() > 0.05 and abs(agreement[36:].mean()) < 0.05


def test_smooth_strangers_score_no_higher_than_sharp_ones():
    def highest(spokes):
        noise = np.random.default_rng(0).normal(0, 20, (40, *SHAPE))
        smooth = sum(np.roll(noise, shift, axis=1) for shift in range(spokes)) / np.sqrt(spokes)
        return np.triu(score_all(smooth.astype(np.int8), smooth.astype(np.int8)), 1).max()

    assert highest(4) < highest(2) + 1


@given(seeds, st.integers(1, SPOKES), st.integers(1, SPOKES))
def test_strangers_do_not_match_however_little_shows(recognizer, seed, shown, other_shown):
    assert score(
        random_template(seed, shown=shown), random_template(seed + 1, shown=other_shown)
    ) < recognizer.threshold(1e-3)
