"""Cutting the streets' columns and their price into a few named bins."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtr

from geoposs.errors import InputError, LimitError
from geoposs.graphs.data.bins import Bins, figure
from geoposs.possibility.families import normal_scores

PRICE = "price"
_BOTH_SCALES = ["median", "value_money"]
BIN_NAMES = {
    2: ("low", "high"),
    3: ("low", "middle", "high"),
    4: ("very low", "low", "high", "very high"),
    5: ("very low", "low", "middle", "high", "very high"),
}
MAX_CATEGORIES = 50


def is_measurement(column: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)


def binned(
    column: pd.Series, count: int, cuts: Sequence[float] | None, unit: str
) -> tuple[pd.Categorical, Bins | None]:
    """Cut numbers at `cuts`, or into `count` bins of equally many streets; keep other values."""
    if column.nunique() < 2:
        raise InputError(f"Column {column.name!r} is empty or constant. Leave it out.")
    if not is_measurement(column):
        if cuts is not None:
            raise InputError(f"Column {column.name!r} holds no numbers, so it cannot be cut.")
        if column.nunique() > MAX_CATEGORIES:
            raise LimitError(
                f"Column {column.name!r} has {column.nunique():,} different values; the limit is "
                f"{MAX_CATEGORIES}. Merge them into a few groups, or store numbers as numbers."
            )
        return pd.Categorical(column), None
    values = column.to_numpy(float, na_value=np.nan)
    # An endless distance lies just past all others, which keeps the edges finite.
    finite = values[np.isfinite(values)]
    values = values.clip(finite.min(initial=0) - 1, finite.max(initial=0) + 1)
    known = values[~np.isnan(values)]
    inner = _even_cuts(known, count) if cuts is None else _checked(column.name, cuts, known)
    codes = np.where(np.isnan(values), -1, np.searchsorted(inner, values))
    bins = Bins(
        BIN_NAMES[len(inner) + 1], tuple(np.r_[known.min(), inner, known.max()].tolist()), unit
    )
    return pd.Categorical.from_codes(codes, bins.names), bins


def _even_cuts(values: np.ndarray, count: int) -> np.ndarray:
    """Equal values share a bin, so a column with many of them may get fewer bins."""
    distinct, streets = np.unique(values, return_counts=True)
    bins = np.floor((streets.cumsum() - streets / 2) / len(values) * count)
    last = np.flatnonzero(np.diff(bins))
    middles = (distinct[last] + distinct[last + 1]) / 2
    return np.where(middles < distinct[last + 1], middles, distinct[last])


def _checked(name: object, cuts: Sequence[float], values: np.ndarray) -> np.ndarray:
    inner = np.unique(pd.to_numeric(np.ravel(cuts), errors="coerce").astype(float))
    if len(inner) + 1 not in BIN_NAMES or not values.min() <= inner[0] <= inner[-1] < values.max():
        raise InputError(
            f"Cut {name!r} at one to four numbers within its range, which is "
            f"{figure(values.min())} to {figure(values.max())}; got {cuts!r}."
        )
    return inner


def price_bins(
    streets: pd.DataFrame, pi: np.ndarray, count: int, location: np.ndarray | None
) -> tuple[np.ndarray, Bins]:
    """Return each street's degree for each price bin, and the bins: in money if that is known.

    With what each street's `location` adds, the prices are those of an average location.
    """
    classes = pi.shape[1]
    if classes < count:
        raise InputError(f"The streets have only {classes} price classes. Lower bins to match.")
    if location is None:
        bin_of_class = (np.arange(classes) + 0.5) * count // classes
        degrees = np.column_stack([pi[:, bin_of_class == k].max(axis=1) for k in range(count)])
        inner = np.flatnonzero(np.diff(bin_of_class)) + 1.5
    else:
        degrees, cuts = _without_location(pi, location, count)
        inner = (classes * ndtr(cuts) + 0.5).clip(1, classes)
    edges, unit = _in_money(streets, inner), "money"
    if edges is None:
        edges, unit = np.r_[1, inner, classes], "class"
    return degrees, Bins(BIN_NAMES[count], tuple(edges.tolist()), unit)


def _without_location(
    pi: np.ndarray, location: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Shift each distribution along the normal scores, and cut those into equally filled bins."""
    scores, rows = normal_scores(pi.shape[1]), np.arange(len(pi))[:, None]
    likeliest = (pi == 1) @ scores / np.sum(pi == 1, axis=1).clip(1) - location
    cuts = np.quantile(likeliest[pi.min(axis=1) < 1], np.arange(1, count) / count)
    cuts += 1e-6 * np.arange(count - 1)  # equal cuts would make a bin of no width
    edges = np.concatenate([[-np.inf], cuts, [np.inf]]) + location[:, None]
    # A bin may be narrower than a class, so the degrees at its edges count too.
    position = np.interp(edges, scores, np.arange(len(scores)))
    left = position.astype(int).clip(max=len(scores) - 2)
    at_edges = pi[rows, left] + (position - left) * (pi[rows, left + 1] - pi[rows, left])
    within = [
        np.max(pi * ((edges[:, [k]] < scores) & (scores <= edges[:, [k + 1]])), axis=1)
        for k in range(count)
    ]
    return np.max([np.transpose(within), at_edges[:, :-1], at_edges[:, 1:]], axis=0).round(6), cuts


def _in_money(streets: pd.DataFrame, inner: np.ndarray) -> np.ndarray | None:
    """The values that part the streets in the same shares as these classes part their medians."""
    if not all(name in streets and is_measurement(streets[name]) for name in _BOTH_SCALES):
        return None
    median, money = streets[_BOTH_SCALES].astype(float).dropna().to_numpy().T
    if not len(money):
        return None
    edges = np.quantile(money, [0, *(median[:, None] < inner).mean(axis=0), 1])
    return edges if (np.diff(edges) > 0).all() else None


def alpha_cuts(degrees: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """List every street's nested sets of bins: the street, the set, and its range of alpha."""
    levels = np.sort(degrees, axis=1)
    weights = np.diff(levels / levels[:, -1:], prepend=0)
    street, level = np.nonzero(weights)
    return street, degrees[street] >= levels[street, level, None], weights[street, level]


def price_shares(degrees: np.ndarray) -> np.ndarray:
    """Share each set's weight evenly among its bins. A street that allows all alike gets none."""
    street, members, weights = alpha_cuts(degrees)
    shares = np.zeros(degrees.shape)
    np.add.at(shares, street, members * (weights / members.sum(axis=1))[:, None])
    return shares * (np.ptp(degrees, axis=1, keepdims=True) > 0)
