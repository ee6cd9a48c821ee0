"""What the sales around each segment say about a prediction, and trials to learn its worth."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from geoposs.possibility import sample_quantile
from geoposs.possibility.families import normal_scores
from geoposs.steps.calibration import MEDIAN_COST, Calibration, Evidence, to_classes, to_scores
from geoposs.streets.rings import Rings
from geoposs.streets.samples import WELL_SAMPLED, Samples

_TRIAL_ROWS = 4_000
_THINNEST_SHARE = 0.25


class Trial(NamedTuple):
    """Predictions made with the `shown` sales, to be judged by the `hidden` pooled counts."""

    predicted: np.ndarray
    shown: Samples
    hidden: np.ndarray


def gather(
    rings: Rings, samples: Samples, predicted: np.ndarray, spread: float, quantile: float
) -> Evidence:
    """Compare the sales in the rings around each segment with what was predicted for them."""
    classes, count = samples.own.shape[1], samples.own.sum(axis=1)
    prior = to_scores(predicted, classes)
    # A street's sales centre on its median, so another quantile is that far from them.
    offset = ndtri(quantile) * spread
    total = samples.own @ normal_scores(classes) + count * offset
    usual = np.full(len(count), count.sum() / max(1, (samples.size > 0).sum()))
    sales, expected, seen, foreseen = rings.sums(
        np.column_stack([count, usual, total, count * prior])
    )
    divisor = np.where(sales > 0, sales, 1)
    return Evidence(prior, sales, sales / (divisor + expected), seen / divisor, foreseen / divisor)


def calibrate(
    rings: Rings, trials: Iterable[Trial], spread: float, quantile: float, rng: np.random.Generator
) -> Calibration:
    """Learn from the trials how far to trust the model and each ring."""
    evidence, counts = [], []
    for predicted, shown, hidden in trials:
        rows = rng.permutation(_sampled_enough(hidden.sum(axis=1)))[:_TRIAL_ROWS]
        evidence.append(gather(rings, shown, predicted, spread, quantile).take(rows))
        counts.append(hidden[rows])
    joined = Evidence(*(np.asfortranarray(np.concatenate(p)) for p in zip(*evidence, strict=True)))
    return Calibration.fit(joined, *_references(np.concatenate(counts), spread, quantile), spread)


def _references(
    counts: np.ndarray, spread: float, quantile: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's quantile, free of the bias that small samples have, and its variance."""
    size, classes = counts.sum(axis=1), counts.shape[1]
    from_below = to_scores(sample_quantile(counts, quantile), classes)
    from_above = -to_scores(sample_quantile(counts[:, ::-1], 1 - quantile), classes)
    middle = (from_below + from_above) / 2
    if quantile != 0.5:  # a few sales never reach an outer quantile, so go by their mean
        by_mean = counts @ normal_scores(classes) / size + ndtri(quantile) * spread
        middle = np.where(size >= WELL_SAMPLED, middle, by_mean)
    # The median of one or two sales is their mean, and as precise.
    cost = 1 + (MEDIAN_COST - 1) * np.maximum(1 - 2 / size, 0)
    return middle, cost * spread**2 / size


def estimates(
    calibration: Calibration,
    rings: Rings,
    samples: Samples,
    predicted: np.ndarray,
    quantile: float,
    level: float,
) -> dict[str, np.ndarray]:
    """Each segment's ``value``, ``lower`` and ``upper``, in classes."""
    evidence = gather(rings, samples, predicted, calibration.spread, quantile)
    columns = to_classes(calibration.bounds(evidence, level), samples.own.shape[1])
    return dict(zip(("value", "lower", "upper"), columns, strict=True))


def _sampled_enough(size: np.ndarray) -> np.ndarray:
    """The well-sampled rows, unless they are few: the busiest streets alone vary too little."""
    fewest = np.quantile(size[size > 0], _THINNEST_SHARE) if size.any() else 1
    return np.flatnonzero(size >= min(fewest, WELL_SAMPLED))
