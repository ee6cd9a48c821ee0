"""What the sales around each segment say about a prediction, and trials to learn its worth."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from geoposs.learning.calibration import Calibration, Evidence, to_classes, to_scores
from geoposs.learning.labels import sale_spread
from geoposs.possibility import sample_quantile
from geoposs.possibility.families import normal_scores
from geoposs.streets.rings import Rings
from geoposs.streets.samples import WELL_SAMPLED, Samples

_TRIAL_ROWS = 6_000
_ENOUGH_REFERENCES = 200


class Trial(NamedTuple):
    """Predictions made with the `shown` sales, to be judged by the `hidden` pooled counts."""

    predicted: np.ndarray
    shown: Samples
    hidden: np.ndarray


def gather(rings: Rings, samples: Samples, predicted: np.ndarray, quantile: float) -> Evidence:
    """Compare the sales in the rings around each segment with what was predicted for them."""
    classes, count = samples.own.shape[1], samples.own.sum(axis=1)
    prior = to_scores(predicted, classes)
    # A street's sales centre on its median, so another quantile is that far from them.
    offset = ndtri(quantile) * sale_spread(samples.pooled)
    total = samples.own @ normal_scores(classes) + count * offset
    sales, seen, foreseen = rings.sums(np.column_stack([count, total, count * prior]))
    divisor = np.where(sales > 0, sales, 1)
    return Evidence(prior, sales, seen / divisor, foreseen / divisor)


def calibrate(
    rings: Rings, trials: Iterable[Trial], quantile: float, rng: np.random.Generator
) -> Calibration:
    """Learn from the trials how far to trust the model and each ring."""
    evidence, medians, sizes = [], [], []
    for predicted, shown, hidden in trials:
        size = hidden.sum(axis=1)
        rows = rng.permutation(_best_sampled(size))[:_TRIAL_ROWS]
        evidence.append(gather(rings, shown, predicted, quantile).take(rows))
        medians.append(to_scores(sample_quantile(hidden[rows], quantile), hidden.shape[1]))
        sizes.append(size[rows])
    return Calibration.fit(
        Evidence(*map(np.concatenate, zip(*evidence, strict=True))),
        np.concatenate(medians),
        np.concatenate(sizes),
    )


def estimates(
    calibration: Calibration, evidence: Evidence, classes: int, level: float
) -> dict[str, np.ndarray]:
    """Each segment's ``value``, ``lower`` and ``upper``, in classes."""
    columns = to_classes(calibration.bounds(evidence, level), classes)
    return dict(zip(("value", "lower", "upper"), columns, strict=True))


def _best_sampled(size: np.ndarray) -> np.ndarray:
    """The well-sampled rows, or as near to that as leaves enough of them."""
    enough = np.sort(size)[-_ENOUGH_REFERENCES:][0]
    return np.flatnonzero(size >= np.clip(enough, 1, WELL_SAMPLED))
