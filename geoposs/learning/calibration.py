"""Joining a prediction with the sales around it, and bounds calibrated on held-out sales.

All of it happens in normal scores, where one spread suits the middle and the ends of the market.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import ndtr, ndtri

from geoposs.errors import InputError

LEVELS = np.arange(1, 200) / 200
# Bounds also hold the median that this many more sales would give, so they can be checked.
_FURTHER_SALES = 20
_PULL = 5.0
_HALF_SAMPLED = 10
# A sample median has this many times the variance of a sample mean.
MEDIAN_COST = np.pi / 2


class Evidence(NamedTuple):
    """What is known of each segment. Columns are rings: its own sample, then wider ones."""

    prior: np.ndarray  # the model's prediction
    sales: np.ndarray  # per ring, the number of sales
    turnover: np.ndarray  # per ring, from 0 to 1: a half is as many sales as is usual here
    seen: np.ndarray  # per ring, their mean
    foreseen: np.ndarray  # per ring, the mean of what the model predicts for them

    def take(self, rows: np.ndarray) -> "Evidence":
        return Evidence(*(part[rows] for part in self))


@dataclass(frozen=True)
class Calibration:
    """How much each ring of sales tells, and how far the errors that remain reach."""

    spread: float  # of the sales within a pooled sample
    gain: float  # how far a median moves when the mean of the sales moves by 1
    contrast: float  # how much of a predicted difference between a street and a ring is real
    sales_to_match_prior: list[float]  # per ring
    ring_variance: list[float]  # per ring, what no number of its sales removes, over the prior's
    shift_terms: list[float]  # a street that sells less than its district may be dearer than it
    variance_terms: list[float]  # the log of the error's variance is linear in these
    multipliers: list[float]  # per entry of LEVELS, the error in standard deviations

    @classmethod
    def fit(
        cls, evidence: Evidence, hidden: np.ndarray, noise: np.ndarray, spread: float
    ) -> "Calibration":
        """Maximise the likelihood of the `hidden` figures, which have sampling variance `noise`."""
        rings = evidence.sales.shape[1]
        usual = [
            np.log([1.0, 0.6]),
            np.log(np.full(rings, 10.0)),
            np.log(0.1 * 2.5 ** np.arange(rings)),
            np.zeros(rings + 1),
            np.append(-2.0, np.zeros(2 * rings)),
        ]
        start, cuts = np.concatenate(usual), np.cumsum([len(part) for part in usual[:-1]])
        descriptors = _descriptors(evidence)

        def candidate(numbers: np.ndarray) -> Calibration:
            *logs, shift, variance = np.split(numbers, cuts)
            (gain, contrast), sales, floor = (np.exp(part).tolist() for part in logs)
            return cls(spread, gain, contrast, sales, floor, shift.tolist(), variance.tolist(), [])

        def errors(calibration: Calibration) -> tuple[np.ndarray, np.ndarray]:
            centre, variance = calibration._posterior(evidence, descriptors)
            return hidden - centre, variance + noise

        def cost(numbers: np.ndarray) -> float:
            error, variance = errors(candidate(numbers))
            # Neighbouring rows share their sales, so few say little: lean on the usual values.
            pull = _PULL * ((numbers - start) ** 2).sum() / len(error)
            return float(np.mean(error**2 / variance + np.log(variance)) + pull)

        fitted = candidate(minimize(cost, start, method="SLSQP", tol=2e-4).x)
        error, variance = errors(fitted)
        multipliers = np.quantile(np.abs(error) / np.sqrt(variance), LEVELS).tolist()
        return replace(fitted, multipliers=multipliers)

    def bounds(self, evidence: Evidence, level: float) -> np.ndarray:
        """The best estimate, the lower bound and the upper bound, in normal scores."""
        check_level(level)
        centre, variance = self._posterior(evidence, _descriptors(evidence))
        total = evidence.sales[:, 0] + _FURTHER_SALES
        fuller = (2 * _FURTHER_SALES / total - 1) * variance + MEDIAN_COST * self.spread**2 / total
        reach = np.interp(level, LEVELS, self.multipliers) * np.sqrt(np.maximum(variance, fuller))
        return np.stack([centre, centre - reach, centre + reach])

    def _posterior(
        self, evidence: Evidence, descriptors: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        prior, sales, _, seen, foreseen = evidence
        weight = sales / (self.sales_to_match_prior + sales * self.ring_variance)
        suggested = self.gain * seen + self.contrast * (prior[:, None] - foreseen)
        shift = descriptors[:, : len(self.shift_terms)] @ self.shift_terms
        centre = (prior + (weight * suggested).sum(axis=1)) / (1 + weight.sum(axis=1))
        own_precision = sales[:, 0] / (MEDIAN_COST * self.spread**2)
        return centre + shift, 1 / (np.exp(-descriptors @ self.variance_terms) + own_precision)


def _descriptors(evidence: Evidence) -> np.ndarray:
    """A constant, each ring's turnover, and how well each is sampled, all from 0 to 1."""
    sampled = evidence.sales / (evidence.sales + _HALF_SAMPLED)
    return np.column_stack([np.ones(len(sampled)), evidence.turnover, sampled])


def check_level(level: float) -> None:
    if not LEVELS[0] <= level <= LEVELS[-1]:
        raise InputError(
            f"level is a share between {LEVELS[0]} and {LEVELS[-1]}, such as 0.9; got {level}."
        )


def to_scores(points: np.ndarray, classes: int) -> np.ndarray:
    return ndtri((np.clip(points, 1, classes) - 0.5) / classes)


def to_classes(scores: np.ndarray, classes: int) -> np.ndarray:
    return np.clip(classes * ndtr(scores) + 0.5, 1, classes)
