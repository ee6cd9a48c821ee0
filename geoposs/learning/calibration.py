"""Joining a prediction with the sales around it, and bounds calibrated on held-out sales.

All of it happens in normal scores, where one spread suits the middle and the ends of the market.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import ndtr, ndtri

from geoposs.errors import InputError

LEVELS = np.arange(1, 200) / 200
# Bounds also hold the median that this many more sales would give, so they can be checked.
_FURTHER_SALES = 20


class Evidence(NamedTuple):
    """What is known of each segment. Columns are rings: its own sample, then wider ones."""

    prior: np.ndarray  # the model's prediction
    neighbours: np.ndarray  # its predictions around the segment, less `prior`
    sales: np.ndarray  # per ring, the number of sales
    surprise: np.ndarray  # per ring, their mean excess over what the model predicts

    def take(self, rows: np.ndarray) -> "Evidence":
        return Evidence(*(part[rows] for part in self))


@dataclass(frozen=True)
class Calibration:
    """How much each ring of sales tells, and how far errors reach in standard deviations."""

    prior_variance: float
    sale_variance: float
    neighbour_weight: float
    sales_to_match_prior: list[float]  # per ring
    ring_variance: list[float]  # per ring, what no number of its sales removes, over the prior's
    multipliers: list[float]  # one per entry of LEVELS

    @classmethod
    def fit(cls, evidence: Evidence, hidden: np.ndarray, hidden_sales: np.ndarray) -> Self:
        """Maximise the likelihood of medians `hidden`, from sales that are not in the evidence."""
        rings = evidence.sales.shape[1]

        def candidate(logs: np.ndarray) -> Self:
            numbers = np.exp(logs).tolist()
            return cls(*numbers[:3], numbers[3 : 3 + rings], numbers[3 + rings :], [])

        def errors(calibration: Calibration) -> tuple[np.ndarray, np.ndarray]:
            centre, variance = calibration._posterior(evidence)
            return hidden - centre, variance + calibration.sale_variance / hidden_sales

        usual = np.log([0.15, 0.8, 0.5, 8.0, *[2.0] * (rings - 1), 0.1, *[1.0] * (rings - 1)])

        def cost(logs: np.ndarray) -> float:
            error, variance = errors(candidate(logs))
            # The pull towards usual values matters only where there is next to no data.
            pull = ((logs - usual) ** 2).sum() / len(error)
            return float(np.mean(error**2 / variance + np.log(variance)) + pull)

        best = minimize(cost, usual, method="L-BFGS-B", bounds=[(-8, 8)] * len(usual)).x
        fitted = candidate(best)
        error, variance = errors(fitted)
        multipliers = np.quantile(np.abs(error) / np.sqrt(variance), LEVELS).tolist()
        return cls(**vars(fitted) | {"multipliers": multipliers})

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
        precision = evidence.sales / (
            self.sales_to_match_prior + evidence.sales * self.ring_variance
        )
        total = 1 + precision.sum(axis=1)
        shift = self.neighbour_weight * evidence.neighbours + (precision * evidence.surprise).sum(1)
        return evidence.prior + shift / total, self.prior_variance / total


def check_level(level: float) -> None:
    if not LEVELS[0] <= level <= LEVELS[-1]:
        raise InputError(
            f"level is a share between {LEVELS[0]} and {LEVELS[-1]}, such as 0.9; got {level}."
        )


def to_scores(points: np.ndarray, classes: int) -> np.ndarray:
    return ndtri((np.clip(points, 1, classes) - 0.5) / classes)


def to_classes(scores: np.ndarray, classes: int) -> np.ndarray:
    return np.clip(classes * ndtr(scores) + 0.5, 1, classes)
