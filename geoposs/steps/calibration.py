"""Joining a prediction with the sales around it, through the field, with calibrated bounds.

All of it happens in normal scores, where one spread suits the middle and the ends of the market.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import ndtr, ndtri

from geoposs.learning.labels import sale_spread
from geoposs.market.calibration import StreetErrors
from geoposs.market.field.fitting import Fitting
from geoposs.market.field.solving import Variances
from geoposs.market.field.terms import ROLES
from geoposs.market.ground import Ground
from geoposs.market.trials import hidden_streets
from geoposs.possibility.families import normal_scores
from geoposs.streets.layout import Layout
from geoposs.streets.samples import Samples

# Bounds allow for the noise of a sample with this many more sales, so that one can check them.
_FURTHER_SALES = 20
# A sample median has this many times the variance of a sample mean.
_MEDIAN_COST = np.pi / 2
# Streets' medians vary a little more than their means, from which the model's error is known.
_BETWEEN_MEDIANS = 1.25
# Normal scores vary about this many times as much as log prices, on which the field is tuned.
_SCORE_PER_LOG = 3.0
# A region's few variances are learned from this many of its patches.
_PATCHES_SAMPLED = 4


@dataclass(frozen=True)
class Calibration:
    """What held-out sales showed of the model and of the field."""

    spread: float  # of the sales within a pooled sample
    variances: Variances
    worth: float  # the share of a predicted difference between neighbours that is real
    unaided: float  # the variance of the model's error where no sale is near
    inflation: float  # of the field's own variance

    @classmethod
    def fit(
        cls, layout: Layout, samples: Samples, held_out: np.ndarray, quantile: float, seed: int
    ) -> "Calibration":
        """Learn from the sales, and from predictions made without the sales of their block."""
        spread, order = sale_spread(samples.pooled), layout.order
        ground = Ground.of(layout)
        segment, scores = _single_sales(samples.own[order], spread, quantile)
        prior = held_out[order][segment] / _SCORE_PER_LOG
        start = Variances({}, (spread / _SCORE_PER_LOG) ** 2)
        fitting = Fitting(ground, ground.spots(segment), start, seed, most_patches=_PATCHES_SAMPLED)
        worth = min(fitting.worth_of(prior, scores), 1.0)
        trial = hidden_streets(ground, segment, np.random.default_rng(seed))
        left = scores - worth * prior
        _, (found,) = fitting.finish(left, rounds=[False, False], trials=[trial], draws=False)
        error = left[found.index] - found[list(ROLES)].sum(axis=1)
        hidden = found[["variance"]].assign(
            error=error, segment=segment[found.index], address=found.index
        )

        # What two sales of one pooled sample have in common is the model's error, without noise.
        size, centred = samples.size, normal_scores(samples.own.shape[1]) + ndtri(quantile) * spread
        rows = size > 0
        gap = samples.pooled[rows] @ centred / size[rows] - held_out[rows]
        unaided = np.average(gap**2 - spread**2 / size[rows], weights=np.minimum(size[rows], 10))
        inflation = StreetErrors.of(hidden).inflation
        return cls(spread, fitting.variances, worth, max(float(unaided), 0.02), inflation)

    def bounds(
        self, layout: Layout, samples: Samples, prior: np.ndarray, quantile: float, level: float
    ) -> np.ndarray:
        """The best estimate, the lower bound and the upper bound, in normal scores."""
        centre, variance = prior, np.full(len(prior), self.unaided)
        if samples.own.any():
            order, back = layout.order, np.argsort(layout.order)
            found = self._near_sales(Ground.of(layout), samples.take(order), prior[order], quantile)
            centre, variance = found[0][back], found[1][back]
        sampling = _MEDIAN_COST * self.spread**2 / (samples.size + _FURTHER_SALES)
        reach = ndtri((1 + level) / 2) * np.sqrt(variance + sampling)
        return np.stack([centre, centre - reach, centre + reach])

    def _near_sales(
        self, ground: Ground, samples: Samples, prior: np.ndarray, quantile: float
    ) -> tuple[np.ndarray, np.ndarray]:
        segment, scores = _single_sales(samples.own, self.spread, quantile)
        prior = prior / _SCORE_PER_LOG
        # Classes are ranks, so the market's level is known, and a few sales must not move it.
        fitting = Fitting(ground, ground.spots(segment), self.variances, 0, without=["level"])
        smoothed = fitting.learn(prior[segment], [])
        field, _ = fitting.finish(scores - self.worth * prior[segment])

        spots, pool = ground.spots(np.arange(len(ground))), _pool_weights(samples)
        left, draws = field.combined(spots, pool)
        variance = np.mean(draws**2, axis=1) * _SCORE_PER_LOG**2
        # Far from every sale the field knows nothing, and the model is taken at its word.
        remoteness = np.minimum(variance / self.unaided, 1) ** 2
        beyond = (1 - self.worth) * remoteness * (prior - smoothed.estimate(spots))
        centre = left + self.worth * (pool @ prior) + beyond
        return centre * _SCORE_PER_LOG, np.minimum(
            self.inflation * variance, _BETWEEN_MEDIANS * self.unaided
        )


def _single_sales(own: np.ndarray, spread: float, quantile: float) -> tuple[np.ndarray, np.ndarray]:
    """Each sale's segment, and what it suggests for the target quantile, on the field's scale."""
    segment, price_class = np.nonzero(own)
    scores = normal_scores(own.shape[1])[price_class] + ndtri(quantile) * spread
    repeats = own[segment, price_class]
    return np.repeat(segment, repeats), np.repeat(scores / _SCORE_PER_LOG, repeats)


def _pool_weights(samples: Samples) -> sparse.csr_array:
    """Each segment's share in the pooled samples, by its sales and by those it may yet have."""
    count = samples.own.sum(axis=1)
    expected = count + max(count.mean(), 1.0) / 5
    pools = samples.adjacency + sparse.eye_array(len(count))
    return (
        sparse.diags_array(1 / samples.pool(expected)) @ pools @ sparse.diags_array(expected)
    ).tocsr()


def to_scores(points: np.ndarray, classes: int) -> np.ndarray:
    return ndtri((np.clip(points, 1, classes) - 0.5) / classes)


def to_classes(scores: np.ndarray, classes: int) -> np.ndarray:
    return np.clip(classes * ndtr(scores) + 0.5, 1, classes)
