"""Error rates from scored pairs, with their counts and intervals."""

from dataclasses import dataclass

import numpy as np

from edgeiris_capture.arrays import Floats, Integers

FARS = {f"1e-{decade}": 10.0**-decade for decade in range(1, 6)}
_RESAMPLES = 200
_TAIL_PAIRS = 2000  # enough to place a resampled threshold


@dataclass(frozen=True, slots=True)
class Scored:
    """Pairs: a score, and the subject on each side."""

    scores: Floats
    first: Integers
    second: Integers

    def __getitem__(self, chosen: Integers | slice) -> "Scored":
        return Scored(self.scores[chosen], self.first[chosen], self.second[chosen])

    def __len__(self) -> int:
        return len(self.scores)


@dataclass(frozen=True, slots=True)
class OperatingPoint:
    false_rejects: int
    false_accepts: int
    threshold: float  # a match must score above this
    frr_interval: tuple[float, float]  # 95%, resampled over subjects
    extrapolated: bool  # there are too few impostor pairs to show this false accept rate


@dataclass(frozen=True, slots=True)
class Rate:
    count: int
    total: int
    rate: float | None
    interval: tuple[float, float]  # 95%, resampled over subjects


@dataclass(frozen=True)
class Verification:
    genuine_pairs: int
    failed_genuine_pairs: int  # with a frame that gave no template; each is a false reject
    impostor_pairs: int  # only those with two templates, so that failures cannot flatter the FAR
    eer: float
    eer_interval: tuple[float, float]  # 95%, resampled over subjects
    frr_at_far: dict[str, float]
    points: dict[str, OperatingPoint]


def bar_for(impostors_rising: Floats, far: float) -> float:
    """The lowest bar that at most this share of the impostors exceeds."""
    return float(impostors_rising[-1 - int(far * len(impostors_rising) + 1e-9)])


def equal_error_rate(genuine: Floats, impostors_rising: Floats) -> float:
    """The least, over all thresholds, of the greater of the two error rates."""
    bars = np.sort(genuine)
    fars = 1 - np.searchsorted(impostors_rising, bars) / len(impostors_rising)
    return float(np.maximum(fars, np.searchsorted(bars, bars) / len(bars)).min())


def verification(genuine: Scored, impostors: Scored) -> Verification:
    """`impostors` holds finite scores only."""
    rising = np.sort(impostors.scores)
    weights = _subject_weights(1 + int(max(genuine.first.max(), impostors.first.max(), impostors.second.max())))
    points = {}
    for name, far in FARS.items():
        bar = bar_for(rising, far)
        points[name] = OperatingPoint(
            false_rejects=int((genuine.scores <= bar).sum()),
            false_accepts=int((rising > bar).sum()),
            threshold=bar,
            frr_interval=_frr_interval(genuine, impostors, far, weights),
            extrapolated=far * len(rising) < 1 - 1e-9,
        )
    return Verification(
        genuine_pairs=len(genuine),
        failed_genuine_pairs=int(np.isinf(genuine.scores).sum()),
        impostor_pairs=len(impostors),
        eer=equal_error_rate(genuine.scores, rising),
        eer_interval=_eer_interval(genuine, impostors, weights),
        frr_at_far={name: point.false_rejects / len(genuine) for name, point in points.items()},
        points=points,
    )


def rate(happened: Integers, subjects: Integers) -> Rate:
    if not len(subjects):
        return Rate(0, 0, None, (0.0, 1.0))
    counts, totals = np.bincount(subjects, happened), np.bincount(subjects)
    weights = _subject_weights(len(totals))
    with np.errstate(invalid="ignore"):
        resampled = (weights @ counts) / (weights @ totals)
    return Rate(int(counts.sum()), len(subjects), float(np.mean(happened)), _interval(resampled))


def _subject_weights(subjects: int) -> Integers:
    """How often each subject is drawn, in each resample."""
    return np.random.default_rng(0).multinomial(subjects, np.full(subjects, 1 / subjects), _RESAMPLES)


def _interval(rates: Floats) -> tuple[float, float]:
    """NaN marks a resample that held no pair."""
    rates = rates[np.isfinite(rates)]
    low, high = np.quantile(rates, (0.025, 0.975)).tolist() if len(rates) else (0.0, 1.0)
    return low, high


def _eer_interval(genuine: Scored, impostors: Scored, weights: Integers) -> tuple[float, float]:
    genuine, impostors = genuine[np.argsort(genuine.scores)], _thinned(impostors)
    impostors = impostors[np.argsort(impostors.scores)]
    owners_below, others_below = (np.searchsorted(side.scores, genuine.scores) for side in (genuine, impostors))
    rates = np.empty(len(weights))
    for resample, weight in enumerate(weights):
        counts = (weight[genuine.first], weight[impostors.first] * weight[impostors.second])
        owners, others = (np.r_[0, np.cumsum(each)] for each in counts)
        with np.errstate(invalid="ignore"):
            rates[resample] = np.maximum(owners[owners_below] / owners[-1], 1 - others[others_below] / others[-1]).min()
    return _interval(rates)


def _thinned(impostors: Scored) -> Scored:
    return impostors[:: max(len(impostors) // (10 * _TAIL_PAIRS), 1)]


def _frr_interval(genuine: Scored, impostors: Scored, far: float, weights: Integers) -> tuple[float, float]:
    """The threshold is placed afresh in each resample."""
    impostors = impostors[:: max(int(far * len(impostors) / _TAIL_PAIRS), 1)]
    kept = min(int(5 * far * len(impostors)) + _TAIL_PAIRS, len(impostors))
    tail = impostors[np.argpartition(impostors.scores, -kept)[-kept:]]
    tail = tail[np.argsort(-tail.scores)]
    some = _thinned(impostors)
    rates = np.full(len(weights), np.nan)
    for resample, weight in enumerate(weights):
        allowed = far * len(impostors) * np.mean(weight[some.first] * weight[some.second])
        passed = np.cumsum(weight[tail.first] * weight[tail.second])
        bar = tail.scores[min(np.searchsorted(passed, allowed, side="right"), len(tail) - 1)]
        if (counts := weight[genuine.first]).any():
            rates[resample] = counts[genuine.scores <= bar].sum() / counts.sum()
    return _interval(rates)
