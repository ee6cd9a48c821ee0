"""How a sample of sales becomes a training label."""

from typing import NamedTuple

import numpy as np

from geoposs.errors import InputError
from geoposs.possibility import estimate, normal_family, sample_quantile
from geoposs.possibility.families import normal_scores

METHODS = ("tempered", "paper", "sign")
# See docs/paper.md for how these two were chosen.
_SHARPENING = 2.0
_HALF_WEIGHT_SALES = 10.0
# The prior deviation of sales within a sample, in normal scores.
_USUAL_SPREAD = 0.8


class Labels(NamedTuple):
    pi: np.ndarray
    weight: np.ndarray


def make_labels(counts: np.ndarray, method: str, quantile: float = 0.5) -> Labels:
    """Turn non-empty samples into distributions over their `quantile`, and weights.

    ``"paper"`` is the decile family and ``"sign"`` the sign test, both unweighted.
    ``"tempered"`` is the normal family at the spread that the samples show, sharpened, with
    weights that grow with a sample's size and level off.
    """
    if method == "tempered":
        family = normal_family(counts.shape[1], spreads=sale_spread(counts))
        size = counts.sum(axis=1)
        weight = size / (size + _HALF_WEIGHT_SALES)
        pi = estimate(counts, family=family, quantile=quantile) ** _SHARPENING
        return Labels(pi, weight / weight.mean())
    if method == "paper":
        return Labels(estimate(counts, quantile=quantile), np.ones(len(counts)))
    if method == "sign":
        return Labels(estimate(counts, method="sign", quantile=quantile), np.ones(len(counts)))
    raise InputError(f"method must be one of {[*METHODS, 'given']}, got {method!r}.")


def typical_class(counts: np.ndarray, quantile: float = 0.5) -> float:
    """The constant to beat: the mean of the samples' medians, with small samples counting less."""
    weight = np.minimum(counts.sum(axis=1), _HALF_WEIGHT_SALES)
    return float(np.average(sample_quantile(counts, quantile), weights=weight))


def sale_spread(counts: np.ndarray) -> float:
    """The standard deviation of sales within a sample, in normal scores."""
    scores, size = normal_scores(counts.shape[1]), np.maximum(counts.sum(axis=1), 1)
    squares = counts @ scores**2 - (counts @ scores) ** 2 / size
    # The prior counts for one degree of freedom, so this is defined where no sample has two sales.
    return float(np.sqrt((squares.sum() + _USUAL_SPREAD**2) / ((size - 1).sum() + 1)))
