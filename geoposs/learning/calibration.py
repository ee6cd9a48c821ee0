"""Joining a prediction with the sales around it, and bounds calibrated on held-out sales.

All of it happens in normal scores, where one spread suits the middle and the ends of the market.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import ndtr, ndtri

from geoposs.errors import InputError

LEVELS = np.arange(1, 200) / 200
# Bounds also hold the median that this many more sales would give, so they can be checked.
_FURTHER_SALES = 20
_PULL = 5.0


class Evidence(NamedTuple):
    """What is known of each segment. Columns are rings: its own sample, then wider ones."""

    prior: np.ndarray  # the model's prediction
    sales: np.ndarray  # per ring, the number of sales
    seen: np.ndarray  # per ring, their mean
    foreseen: np.ndarray  # per ring, the mean of what the model predicts for them

    def take(self, rows: np.ndarray) -> "Evidence":
        return Evidence(*(part[rows] for part in self))


@dataclass(frozen=True)
class Calibration:
    """How much each ring of sales tells, and how far errors reach in standard deviations."""

    prior_variance: float
    sale_variance: float
    contrast: float  # how much of a predicted difference between a street and a ring is real
    sales_to_match_prior: list[float]  # per ring
    ring_variance: list[float]  # per ring, what no number of its sales removes, over the prior's
    multipliers: list[float]  # one per entry of LEVELS

    @classmethod
    def fit(cls, evidence: Evidence, hidden: np.ndarray, hidden_sales: np.ndarray) -> Self:
        """Maximise the likelihood of medians `hidden`, from sales that are not in the evidence."""
        rings = evidence.sales.shape[1]
        usual = np.log([0.2, 0.8, 0.7, *[8.0] * rings, *(0.1 * 2.5 ** np.arange(rings))])

        def candidate(logs: np.ndarray) -> Self:
            numbers = np.exp(logs).tolist()
            variance, noise, contrast = numbers[:3]
            return cls(variance, noise, contrast, numbers[3:-rings], numbers[-rings:], [])

        def errors(calibration: Calibration) -> tuple[np.ndarray, np.ndarray]:
            centre, variance = calibration._posterior(evidence)
            return hidden - centre, variance + calibration.sale_variance / hidden_sales

        def cost(logs: np.ndarray) -> float:
            error, variance = errors(candidate(logs))
            # Neighbouring rows share their sales, so few say little: lean on the usual values.
            pull = _PULL * ((logs - usual) ** 2).sum() / len(error)
            return float(np.mean(error**2 / variance + np.log(variance)) + pull)

        fitted = candidate(minimize(cost, usual, method="SLSQP", tol=1e-5).x)
        error, variance = errors(fitted)
        multipliers = np.quantile(np.abs(error) / np.sqrt(variance), LEVELS).tolist()
        return replace(fitted, multipliers=multipliers)

    def bounds(self, evidence: Evidence, level: float) -> np.ndarray:
        """The best estimate, the lower bound and the upper bound, in normal scores."""
        check_level(level)
        centre, variance = self._posterior(evidence)
        total = evidence.sales[:, 0] + _FURTHER_SALES
        of_fuller_sample = (2 * _FURTHER_SALES / total - 1) * variance + self.sale_variance / total
        reach = np.interp(level, LEVELS, self.multipliers) * np.sqrt(
            np.maximum(variance, of_fuller_sample)
        )
        return np.stack([centre, centre - reach, centre + reach])

    def _posterior(self, evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
        prior, sales, seen, foreseen = evidence
        precision = sales / (self.sales_to_match_prior + sales * self.ring_variance)
        suggested = seen + self.contrast * (prior[:, None] - foreseen)
        total = 1 + precision.sum(axis=1)
        return (prior + (precision * suggested).sum(axis=1)) / total, self.prior_variance / total


def check_level(level: float) -> None:
    if not LEVELS[0] <= level <= LEVELS[-1]:
        raise InputError(
            f"level is a share between {LEVELS[0]} and {LEVELS[-1]}, such as 0.9; got {level}."
        )


def to_scores(points: np.ndarray, classes: int) -> np.ndarray:
    return ndtri((np.clip(points, 1, classes) - 0.5) / classes)


def to_classes(scores: np.ndarray, classes: int) -> np.ndarray:
    return np.clip(classes * ndtr(scores) + 0.5, 1, classes)
