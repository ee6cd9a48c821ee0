"""What the sales around each segment say about a prediction, and trials to learn its worth."""

import numpy as np
from scipy.special import ndtri

from geoposs.learning.calibration import Calibration, Evidence, to_classes, to_scores
from geoposs.learning.labels import sale_spread
from geoposs.possibility import sample_quantile
from geoposs.possibility.families import normal_scores
from geoposs.streets.samples import WELL_SAMPLED, Samples

# Walks of these lengths reach about two and six junctions away.
_RING_STEPS = (4, 32)
# The shares of the sales that the trials show, from none to most.
_SHOWN_RATES = (0.0, 0.05, 0.2, 0.5)
_TRIAL_ROWS = 15_000
_ENOUGH_REFERENCES = 300


def gather(samples: Samples, predicted: np.ndarray, quantile: float) -> Evidence:
    """Compare the sales in rings around each segment with what was predicted for them."""
    classes, count = samples.own.shape[1], samples.own.sum(axis=1)
    prior = to_scores(predicted, classes)
    # A street's sales centre on its median, so another quantile is that far from them.
    offset = ndtri(quantile) * sale_spread(samples.pooled)
    total = samples.own @ normal_scores(classes) + count * offset

    rings = [np.column_stack([samples.size, samples.pool(total) - samples.size * prior])]
    spread, walked = np.column_stack([count, total - count * prior]), 0
    for steps in _RING_STEPS:
        spread, walked = samples.smooth(spread, steps - walked), steps
        rings.append(spread)
    sales, excess = np.stack(rings, axis=2).transpose(1, 0, 2)
    surprise = np.divide(excess, sales, out=np.zeros_like(excess), where=sales > 0)
    return Evidence(prior, samples.smooth(prior, _RING_STEPS[0]) - prior, sales, surprise)


def calibrate(
    samples: Samples, held_out: np.ndarray, quantile: float, rng: np.random.Generator
) -> Calibration:
    """Show part of the sales beside held-out predictions, and learn to foresee the others."""
    trials, medians, sizes = [], [], []
    for rate in _SHOWN_RATES:
        shown = samples.thinned(rate, rng)
        hidden = Samples(samples.own - shown.own, samples.adjacency)
        rows = rng.permutation(_best_sampled(hidden.size))[:_TRIAL_ROWS]
        trials.append(gather(shown, held_out, quantile).take(rows))
        medians.append(sample_quantile(hidden.pooled[rows], quantile))
        sizes.append(hidden.size[rows])
    return Calibration.fit(
        Evidence(*map(np.concatenate, zip(*trials, strict=True))),
        to_scores(np.concatenate(medians), samples.own.shape[1]),
        np.concatenate(sizes),
    )


def estimates(
    calibration: Calibration, samples: Samples, predicted: np.ndarray, quantile: float, level: float
) -> dict[str, np.ndarray]:
    """Each segment's ``value``, ``lower`` and ``upper``, in classes."""
    scores = calibration.bounds(gather(samples, predicted, quantile), level)
    columns = to_classes(scores, samples.own.shape[1])
    return dict(zip(("value", "lower", "upper"), columns, strict=True))


def _best_sampled(size: np.ndarray) -> np.ndarray:
    """The well-sampled rows, or as near to that as leaves enough of them."""
    enough = np.sort(size)[-_ENOUGH_REFERENCES:][0]
    return np.flatnonzero(size >= np.clip(enough, 1, WELL_SAMPLED))
