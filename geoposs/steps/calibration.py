"""Joining a prediction with the sales around it, and bounds calibrated on held-out sales.

All of it happens in normal scores, where one spread suits the middle and the ends of the market.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares, minimize
from scipy.special import ndtr, ndtri

from geoposs.errors import InputError

LEVELS = np.arange(1, 200) / 200
# Bounds allow for the noise of a sample with this many more sales, so that one can check them.
_FURTHER_SALES = 20
# Neighbouring rows share their sales and say less than their number suggests, so the fits lean on
# the usual values by about as many rows as share a sale.
_PULL = 8.0
_USUAL_VARIANCE = 0.12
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
    centre_terms: list[float]  # see `_centre`
    variance_terms: list[float]  # see `_variance`
    multipliers: list[float]  # per entry of LEVELS, the error in standard deviations

    @classmethod
    def fit(
        cls, evidence: Evidence, hidden: np.ndarray, noise: np.ndarray, spread: float
    ) -> "Calibration":
        """Learn to foresee the `hidden` figures, whose own sampling variance is `noise`."""
        centre_terms = _fit_centre(evidence, hidden, noise)
        squares = (hidden - _centre(centre_terms, evidence)) ** 2
        variance_terms = _fit_variance(evidence, squares, noise, spread)
        variance = _variance(variance_terms, evidence, spread)
        # A few normal errors join the real ones, lest a handful of streets give bounds of no width.
        errors = np.append(np.sqrt(squares / (variance + noise)), ndtri((1 + LEVELS[4::10]) / 2))
        multipliers = np.quantile(errors, LEVELS)
        return cls(spread, centre_terms.tolist(), variance_terms.tolist(), multipliers.tolist())

    def bounds(self, evidence: Evidence, level: float) -> np.ndarray:
        """The best estimate, the lower bound and the upper bound, in normal scores."""
        check_level(level)
        centre = _centre(np.array(self.centre_terms), evidence)
        variance = _variance(np.array(self.variance_terms), evidence, self.spread)
        sampling = MEDIAN_COST * self.spread**2 / (evidence.sales[:, 0] + _FURTHER_SALES)
        reach = np.interp(level, LEVELS, self.multipliers) * np.sqrt(variance + sampling)
        return np.stack([centre, centre - reach, centre + reach])


def _centre(terms: np.ndarray, evidence: Evidence) -> np.ndarray:
    """A weighted mean of the prediction and of what each ring suggests.

    A ring's weight grows with its sales and levels off at a `ceiling`. It suggests its mean sale,
    times a `gain` since medians vary more than means, plus the part of the predicted difference
    between the street and the ring that is real. A street that sells less than its district may
    also be dearer or cheaper than it, which is the `shift`.
    """
    prior, sales, turnover, seen, foreseen = evidence
    gain, contrast, offset = terms[:3]
    log_cost, log_ceiling, shift = np.split(terms[3:], 3)
    weight = sales / (np.exp(log_cost) + sales * np.exp(-log_ceiling))
    suggested = gain * seen + contrast * (prior[:, None] - foreseen)
    mean = (prior + (weight * suggested).sum(axis=1)) / (1 + weight.sum(axis=1))
    return mean + offset + turnover @ shift


def _fit_centre(evidence: Evidence, hidden: np.ndarray, noise: np.ndarray) -> np.ndarray:
    rings = np.arange(evidence.sales.shape[1])
    usual = np.concatenate([[1, 0.6, 0], 0 * rings + np.log(10), 2.0 - rings, 0 * rings])
    leeway = np.concatenate([[0.3, 0.5, 0.1], np.ones(2 * len(rings)), 0 * rings + 0.2])
    deviation = np.sqrt(_USUAL_VARIANCE + noise)

    def misfit(terms: np.ndarray) -> np.ndarray:
        errors = (hidden - _centre(terms, evidence)) / deviation
        return np.append(errors, np.sqrt(_PULL) * (terms - usual) / leeway)

    return least_squares(misfit, usual, x_scale=leeway, ftol=1e-4, max_nfev=12).x


def _variance(terms: np.ndarray, evidence: Evidence, spread: float) -> np.ndarray:
    """What the model and the surroundings leave unknown, narrowed by the street's own sample."""
    own_precision = evidence.sales[:, 0] / (MEDIAN_COST * spread**2)
    return 1 / (np.exp(-_descriptors(evidence) @ terms) / _USUAL_VARIANCE + own_precision)


def _fit_variance(
    evidence: Evidence, squares: np.ndarray, noise: np.ndarray, spread: float
) -> np.ndarray:
    descriptors = _descriptors(evidence)

    def deviance(terms: np.ndarray) -> tuple[float, np.ndarray]:
        variance = _variance(terms, evidence, spread)
        total = variance + noise
        by_terms = variance**2 * np.exp(-descriptors @ terms) / _USUAL_VARIANCE
        slope = ((1 - squares / total) / total * by_terms) @ descriptors
        value = (squares / total + np.log(total)).sum()
        return value + _PULL * terms[1:] @ terms[1:], slope + 2 * _PULL * np.append(0, terms[1:])

    start = np.zeros(descriptors.shape[1])
    return minimize(deviance, start, jac=True, bounds=[(-5, 5)] * len(start), tol=1e-6).x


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
