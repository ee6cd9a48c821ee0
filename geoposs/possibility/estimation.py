"""From a sample's counts to the possibility of each value of its median, or other quantiles."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr, rel_entr, xlogy

from geoposs.errors import InputError, LimitError
from geoposs.possibility.families import (
    decile_family,
    decile_triples,
    normal_family,
    two_humped_family,
)
from geoposs.possibility.samples import as_counts, check_quantile, quantile_class

_FAMILIES = {"deciles": decile_family, "normal": normal_family, "two-humped": two_humped_family}
# Rows are scored in chunks of this many likelihoods, which stay in the processor's cache.
_CHUNK_CELLS = 2**19
# Stands in for a mass of zero, whose logarithm times a count of zero would be NaN.
_LEAST_MASS = 1e-300
# Half a gigabyte of degrees, which is 43,577 samples of 20 classes.
_MAX_JOINT_CELLS = 2**26


def estimate(
    counts: ArrayLike,
    *,
    method: Literal["likelihood", "sign"] = "likelihood",
    family: str | ArrayLike = "deciles",
    quantile: float | Sequence[float] = 0.5,
    scale: Literal["likelihood", "log-likelihood"] = "likelihood",
) -> np.ndarray:
    """Say how possible each class is as the median of the population that a sample came from.

    Parameters
    ----------
    counts
        Observations per class, one row per sample. An empty sample leaves every class possible.
    method
        ``"likelihood"`` scores a class by the most likely candidate whose median it is
        (Tettamanzi et al.). ``"sign"`` is the sign test's p-value: it assumes no family, and its
        cut at alpha holds the true median at least 1 - alpha of the time.
    family
        The candidates: ``"deciles"``, ``"normal"``, ``"two-humped"`` for samples that may mix two
        markets, ``"any"`` for every distribution over the classes, or a table with one row of
        class masses per candidate.
    quantile
        The target: 0.5 for the median, 0.1 for the first decile (d1), 0.9 for the ninth (d9).
        Several are estimated in one pass, and stacked along a new first axis.
    scale
        Compare candidates by the ratio of their likelihoods, or of their log-likelihoods.

    Examples
    --------
    >>> from geoposs.possibility import estimate
    >>> estimate([0, 1, 0]).round(2).tolist()
    [0.47, 1.0, 0.24]
    >>> d1, median, d9 = estimate([3, 1, 4, 1, 3], quantile=[0.1, 0.5, 0.9])
    >>> [int(pi.argmax()) + 1 for pi in (d1, median, d9)]
    [1, 3, 5]
    """
    table, levels = as_counts(counts), np.ravel(quantile).tolist()
    rows = np.atleast_2d(table)
    if not levels:
        raise InputError("quantile is empty. Give one or more, such as 0.5 for the median.")
    if method == "sign":
        degrees = np.stack([_sign_test(rows, level) for level in levels])
    elif method == "likelihood" and isinstance(family, str) and family == "any":
        degrees = np.stack([_rescale(_free_profile(rows, level), scale) for level in levels])
    elif method == "likelihood":
        masses = _masses(family, rows.shape[1])
        targets = np.stack([quantile_class(masses, level) - 1 for level in levels])
        degrees = _by_likelihood(rows, masses, targets, rows.shape[1], scale)
    else:
        raise InputError(f"method must be 'likelihood' or 'sign', got {method!r}.")
    return degrees.reshape(*np.shape(quantile), *table.shape)


class Joint(NamedTuple):
    """Triples of classes (d1, median, d9), and the degree of each in every sample."""

    deciles: np.ndarray
    degrees: np.ndarray


def estimate_joint(
    counts: ArrayLike,
    *,
    family: str | ArrayLike = "deciles",
    scale: Literal["likelihood", "log-likelihood"] = "likelihood",
) -> Joint:
    """Say how possible each combination of first decile, median and ninth decile is.

    This answers questions about the three together, such as how far apart the cheap and the dear
    end lie. The largest degree among the triples that share a d1, a median or a d9 is the one
    that `estimate` gives it. `counts`, `family` and `scale` are also as in `estimate`.

    Returns
    -------
    deciles
        One row (d1, median, d9) for each triple with d1 <= median <= d9: 1,540 for 20 classes.
    degrees
        For each sample, one degree per triple. A call is limited to 67 million degrees.

    Examples
    --------
    Four cheap and four dear sales all but rule out that d1 and d9 lie within two classes:

    >>> from geoposs.possibility import estimate_joint
    >>> deciles, degrees = estimate_joint([4, 0, 0, 0, 4])
    >>> narrow = deciles[:, 2] - deciles[:, 0] <= 2
    >>> float(degrees[narrow].max().round(2))
    0.0
    """
    table = as_counts(counts)
    rows, classes = np.atleast_2d(table), table.shape[-1]
    triples = decile_triples(classes)
    if len(rows) > (most := _MAX_JOINT_CELLS // len(triples)):
        raise LimitError(
            f"The joint distribution is limited to {most:,} samples of {classes} classes at once, "
            f"got {len(rows):,}. Pass them in parts, or use estimate(quantile=[0.1, 0.5, 0.9])."
        )
    masses = _masses(family, classes)
    place = np.zeros((classes + 1,) * 3, int)
    place[tuple(triples.T)] = np.arange(len(triples))
    targets = place[tuple(quantile_class(masses, level) for level in (0.1, 0.5, 0.9))]
    degrees = _by_likelihood(rows, masses, targets[None], len(triples), scale)
    return Joint(triples, degrees.reshape(*table.shape[:-1], len(triples)))


def estimate_mix(counts: np.ndarray, family: str | ArrayLike = "deciles") -> np.ndarray:
    """How possible it is that each sample's population is not mixed, and that it is.

    It is mixed if its d1 lies in the lowest quarter of the classes and its d9 in the highest. Only
    the counts in those quarters and between them are weighed. A candidate with all its mass on one
    class would otherwise fit a single sale so well as to rule out every wide one.
    """
    classes = counts.shape[1]
    masses, labels = _masses(family, classes), np.arange(1, classes + 1)
    part = (labels > max(classes / 4, 1)).astype(int) + (labels > 3 * classes / 4)
    d1, d9 = (part[quantile_class(masses, level) - 1] for level in (0.1, 0.9))
    merge, is_mixed = np.eye(3)[part], ((d1 == 0) & (d9 == 2)).astype(int)
    return _by_likelihood(counts @ merge, masses @ merge, is_mixed[None], 2, "likelihood")[0]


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


def _by_likelihood(
    counts: np.ndarray, masses: np.ndarray, targets: np.ndarray, outcomes: int, scale: str
) -> np.ndarray:
    """Score each outcome by its best candidate. Each row of `targets` gives them their outcomes."""
    # Candidates are put in the order of the first targets, which then need no sorting.
    first = np.argsort(targets[0])
    log_masses = np.log(np.maximum(masses[first], _LEAST_MASS)).T
    orders = [None, *np.argsort(targets[1:, first])]
    groups = [np.unique(np.sort(row), return_index=True) for row in targets]
    degrees = np.full((len(targets), len(counts), outcomes), -np.inf)
    step = max(1, _CHUNK_CELLS // len(masses))
    for start in range(0, len(counts), step):
        rows = slice(start, start + step)
        scores = counts[rows] @ log_masses
        for best, order, (reached, starts) in zip(degrees[:, rows], orders, groups, strict=True):
            ordered = scores if order is None else scores.take(order, axis=1)
            best[:, reached] = np.maximum.reduceat(ordered, starts, axis=1)
            best[:] = _rescale(best, scale)
    degrees[:, ~counts.any(axis=1)] = 1
    return degrees


def _rescale(profile: np.ndarray, scale: str) -> np.ndarray:
    if scale not in ("likelihood", "log-likelihood"):
        raise InputError(f"scale must be 'likelihood' or 'log-likelihood', got {scale!r}.")
    top = profile.max(axis=1, keepdims=True)
    if scale == "likelihood":
        return np.exp(profile - top)
    return np.divide(np.abs(top), -profile, out=np.ones_like(profile), where=profile < top)


def _free_profile(counts: np.ndarray, quantile: float) -> np.ndarray:
    """The largest multinomial log likelihood with each class as the quantile.

    This is empirical likelihood. The best distribution keeps the sample's proportions on each side
    of the class, and moves just enough mass across it. That costs n times the Kullback-Leibler
    divergence of the two shares.
    """
    check_quantile(quantile)
    size = counts.sum(axis=1, keepdims=True)
    at_most = counts.cumsum(axis=1) / size.clip(1)
    seen = np.clip(quantile, at_most - counts / size.clip(1), at_most).clip(0, 1)
    divergence = rel_entr(seen, quantile) + rel_entr(1 - seen, 1 - quantile)
    return xlogy(counts, counts / size.clip(1)).sum(axis=1, keepdims=True) - size * divergence


def _sign_test(counts: np.ndarray, quantile: float) -> np.ndarray:
    check_quantile(quantile)
    at_most = counts.cumsum(axis=1).astype(np.int64)
    size = at_most[:, -1:]
    at_least = size - at_most + counts.astype(np.int64)
    too_low = bdtr(at_most, size, quantile)
    too_high = bdtr(at_least, size, 1 - quantile)
    return np.minimum(1, 2 * np.minimum(too_low, too_high))
