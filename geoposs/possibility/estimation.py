"""From a sample's counts to the possibility of each value of its median, or another quantile."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr

from geoposs.errors import InputError
from geoposs.possibility.families import decile_family, normal_family
from geoposs.possibility.samples import as_counts, quantile_class

_FAMILIES = {"deciles": decile_family, "normal": normal_family}
# Rows are scored in chunks of this many likelihoods, which stay in the processor's cache.
_CHUNK_CELLS = 2**19
# Stands in for a mass of zero, whose logarithm times a count of zero would be NaN.
_LEAST_MASS = 1e-300


def estimate(
    counts: ArrayLike,
    *,
    method: Literal["likelihood", "sign"] = "likelihood",
    family: str | ArrayLike = "deciles",
    quantile: float = 0.5,
    scale: Literal["likelihood", "log-likelihood"] = "likelihood",
) -> np.ndarray:
    """Give each sample a possibility distribution over its population's median.

    Parameters
    ----------
    counts
        Observations per class, one row per sample. An empty sample leaves every class possible.
    method
        ``"likelihood"`` scores a class by the most likely candidate whose median it is
        (Tettamanzi et al.). ``"sign"`` is the sign test's p-value: it assumes no family, and its
        cut at alpha holds the true median at least 1 - alpha of the time.
    family
        ``"deciles"``, ``"normal"``, or a table with one row of class masses per candidate.
    quantile
        The target: 0.5 for the median, 0.1 for d1, 0.9 for d9.
    scale
        Compare candidates by the ratio of their likelihoods, or of their log-likelihoods.

    Examples
    --------
    >>> estimate([0, 1, 0]).round(2).tolist()
    [0.47, 1.0, 0.24]
    """
    table = as_counts(counts)
    rows = np.atleast_2d(table)
    if method == "sign":
        degrees = _sign_test(rows, quantile)
    elif method == "likelihood":
        degrees = _rescale(_profile(rows, _masses(family, rows.shape[1]), quantile), scale)
        degrees[~rows.any(axis=1)] = 1
    else:
        raise InputError(f"method must be 'likelihood' or 'sign', got {method!r}.")
    return degrees.reshape(table.shape)


def _masses(family: str | ArrayLike, classes: int) -> np.ndarray:
    if isinstance(family, str):
        if family not in _FAMILIES:
            raise InputError(f"family must be one of {list(_FAMILIES)} or a table, got {family!r}.")
        return _FAMILIES[family](classes)
    masses = np.asarray(family, dtype=float)
    if masses.shape[1:] != (classes,) or masses.min() < 0 or not np.allclose(masses.sum(1), 1):
        raise InputError(
            f"A family needs one row per candidate, each of {classes} masses that sum to 1."
        )
    return masses


def _profile(counts: np.ndarray, masses: np.ndarray, quantile: float) -> np.ndarray:
    """The best log-likelihood among the candidates whose quantile is each class."""
    targets = quantile_class(masses, quantile) - 1
    order = np.argsort(targets)
    reached, starts = np.unique(targets[order], return_index=True)
    log_masses = np.log(np.maximum(masses[order], _LEAST_MASS)).T
    best = np.full(counts.shape, -np.inf)
    step = max(1, _CHUNK_CELLS // len(masses))
    for start in range(0, len(counts), step):
        rows = slice(start, start + step)
        best[rows, reached] = np.maximum.reduceat(counts[rows] @ log_masses, starts, axis=1)
    return best


def _rescale(profile: np.ndarray, scale: str) -> np.ndarray:
    top = profile.max(axis=1, keepdims=True)
    if scale == "likelihood":
        return np.exp(profile - top)
    if scale == "log-likelihood":
        return np.divide(np.abs(top), -profile, out=np.ones_like(profile), where=profile < top)
    raise InputError(f"scale must be 'likelihood' or 'log-likelihood', got {scale!r}.")


def _sign_test(counts: np.ndarray, quantile: float) -> np.ndarray:
    if not 0 < quantile < 1:
        raise InputError(f"quantile must lie strictly between 0 and 1, got {quantile}.")
    at_most = counts.cumsum(axis=1).astype(np.int64)
    size = at_most[:, -1:]
    at_least = size - at_most + counts.astype(np.int64)
    too_low = bdtr(at_most, size, quantile)
    too_high = bdtr(at_least, size, 1 - quantile)
    return np.minimum(1, 2 * np.minimum(too_low, too_high))
