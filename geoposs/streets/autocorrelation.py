"""Moran's tests over the graph of touching segments."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtr

from geoposs.errors import InputError
from geoposs.streets.layout import Layout, layout_for
from geoposs.streets.shuffling import PooledSales, strata_of

if TYPE_CHECKING:
    import esda

# In the order of esda's quadrants: a segment's own value, then its neighbours'.
CLUSTERS = ("high among high", "low among high", "low among low", "high among low")
NO_CLUSTER = "not significant"
# The variance of Moran's I divides by n - 3.
_FEWEST_SEGMENTS = 4
# What esda derives from taking the segments' values to be independent, which pooled ones are not.
_OF_INDEPENDENT_VALUES = ("p_norm", "p_rand", "p_z_sim", "z_norm", "z_rand", "z_sim")


def moran(
    streets: gpd.GeoDataFrame,
    column: str = "residual",
    *,
    local: bool = False,
    permutations: int = 999,
    seed: int = 0,
    layout: Layout | None = None,
) -> "esda.Moran | esda.Moran_Local":
    """Test whether segments that touch have similar values of `column`.

    Returns esda's global test or, with `local`, its local one. Segments with no value, or with no
    neighbour that has one, are left out: the result counts them in ``n_missing`` and
    ``n_isolated``. Its arrays are in an order that depends on the map alone, so that row order
    cannot change a p-value; ``ids`` holds the index labels in that order.

    Neighbours share pooled sales, so their ``residual`` and ``median`` are alike even when prices
    are random. For these columns ``I`` is the usual statistic, but chance means shuffling the sales
    and pooling them again. ``sim`` holds the I of each shuffle, ``EI_sim`` is their mean, and
    ``p_sim`` is the chance of reaching ``I``. The local ``p_sim`` is two-sided, and is that of
    `clusters` before it allows for the number of segments. esda's other p-values do not hold for
    pooled sales, and are NaN.

    Parameters
    ----------
    column
        A numeric column of the streets.
    local
        Test each segment against its neighbours.
    permutations, seed
        How many shuffles to draw, and from which seed.
    layout
        The streets' `Layout`, if you have made it already.

    Examples
    --------
    >>> import geoposs
    >>> town = geoposs.simulate_town(size=300)
    >>> test = town.streets.poss.attach(town.sales).poss.moran("median")
    >>> bool(test.I > test.EI_sim > 0.3), test.p_sim < 0.05
    (True, True)
    """
    import esda
    from libpysal.graph import Graph

    layout = layout_for(streets, layout)
    rows, values, neighbours = _testable(streets, layout, column)
    graph, sales = Graph.from_sparse(neighbours), PooledSales.behind(streets, layout, column, rows)
    drawn = 0 if sales else permutations
    if local:
        test = esda.Moran_Local(
            values, graph, permutations=drawn, keep_simulations=False, seed=seed
        )
    else:
        with _global_seed(seed):
            test = esda.Moran(values, graph, permutations=drawn)
    if sales:
        weights = _row_standardised(neighbours)
        vars(test).update(dict.fromkeys(_OF_INDEPENDENT_VALUES, np.nan), permutations=permutations)
        if local:
            test.p_sim = 2 * ndtr(-np.abs(sales.scores(weights)))
        elif permutations:
            vars(test).update(_against_shuffles(values, weights, sales, permutations, seed))
    test.rows, test.ids = rows, streets.index[rows]
    test.n_missing = int((~np.isfinite(_numbers(streets, column))).sum())
    test.n_isolated = len(streets) - len(rows) - test.n_missing
    return test


def residual_test(
    streets: gpd.GeoDataFrame, layout: Layout, permutations: int, seed: int
) -> dict[str, Any]:
    """The figures of `moran` for the pooled ``residual``, without esda, which is slow to import."""
    rows, values, neighbours = _testable(streets, layout, "residual")
    sales, weights = (
        PooledSales.behind(streets, layout, "residual", rows),
        _row_standardised(neighbours),
    )
    assert sales is not None
    test = _against_shuffles(values, weights, sales, permutations, seed)
    return {
        "i": _morans_i(values, weights),
        "chance_i": test["EI_sim"],
        "p": test["p_sim"],
        "segments": len(rows),
        "isolated": int(streets["residual"].count()) - len(rows),
    }


def unpooled_test(
    observed: np.ndarray,
    predicted: np.ndarray,
    sales: np.ndarray,
    adjacency: sparse.csr_array,
    permutations: int,
    seed: int,
) -> tuple[float, float]:
    """Moran's I and its p-value, for the residuals of segments' own means of so many `sales`.

    As for pooled sales, chance is that a segment's place says nothing beyond its prediction. What
    a straight line on the prediction leaves is exchanged between segments with like predictions
    (Freedman and Lane's scheme), and with like numbers of sales, since a mean of few is noisier.
    """
    rows = np.flatnonzero(adjacency.sum(axis=1))
    if len(rows) < _FEWEST_SEGMENTS or np.ptp((observed - predicted)[rows]) == 0:
        return np.nan, np.nan
    size, stratum = np.minimum(sales[rows], 3), np.empty(len(rows), int)
    for each in np.unique(size):
        stratum[size == each] = 4 * strata_of(predicted[rows][size == each]) + each
    rows, rng = rows[np.argsort(stratum, kind="stable")], np.random.default_rng(seed)
    weights = _row_standardised(adjacency[rows][:, rows].astype(float))
    line = np.column_stack([np.ones(len(rows)), predicted[rows]])
    fitted = line @ np.linalg.lstsq(line, observed[rows])[0]
    shuffles = np.tile(observed[rows] - fitted, (permutations, 1))
    for each in np.split(shuffles, np.flatnonzero(np.diff(np.sort(stratum))) + 1, axis=1):
        rng.permuted(each, axis=1, out=each)
    found = _morans_i((observed - predicted)[rows], weights)
    chance = np.array([_morans_i(each, weights) for each in shuffles + fitted - predicted[rows]])
    return found, float((chance >= found - 1e-12).sum() + 1) / (permutations + 1)


def clusters(
    streets: gpd.GeoDataFrame,
    column: str = "residual",
    *,
    significance: float = 0.05,
    layout: Layout | None = None,
) -> pd.DataFrame:
    """Label each segment's local Moran ``cluster``, with its two-sided p-value ``cluster_p``.

    Neighbours share pooled sales, so their ``residual`` and ``median`` are alike even when prices
    are random. For these two columns, chance therefore means shuffling the sales, and the p-values
    allow for the number of segments: at most `significance` of the labels are expected to be
    false. For any other column, chance means shuffling its values, and `significance` of a
    patternless map is labelled too. No random draw is involved. Segments that cannot be tested
    get missing values.

    Give the `layout` of these streets to spare working it out again.

    >>> import geoposs
    >>> town = geoposs.simulate_town(size=300)
    >>> list(town.streets.poss.attach(town.sales).poss.clusters("median"))
    ['cluster', 'cluster_p']
    """
    from scipy.stats import false_discovery_control

    layout = layout_for(streets, layout)
    rows, values, neighbours = _testable(streets, layout, column)
    centred, count = values - values.mean(), neighbours.sum(axis=1)
    lag = neighbours @ centred / count
    if sales := PooledSales.behind(streets, layout, column, rows):
        lag = sales.scores(_row_standardised(neighbours))
        p_values = false_discovery_control(2 * ndtr(-np.abs(lag)))
    else:  # the mean of `count` values drawn, without replacement, from all the others
        others = len(rows) - 1
        variance = (centred @ centred - centred**2) / others - (centred / others) ** 2
        deviation = np.sqrt(variance.clip(0) / count * (others - count) / (others - 1))
        score = np.divide(lag + centred / others, deviation, out=0 * lag, where=deviation > 0)
        p_values = 2 * ndtr(-np.abs(score))
    names = np.array(CLUSTERS)[np.where(lag > 0, 0 + (centred <= 0), 2 + (centred > 0))]
    p_value, label = np.full(len(streets), np.nan), np.full(len(streets), None)
    p_value[rows], label[rows] = p_values, np.where(p_values <= significance, names, NO_CLUSTER)
    return pd.DataFrame({"cluster": label, "cluster_p": p_value}, index=streets.index)


def _against_shuffles(
    values: np.ndarray, weights: sparse.csr_array, sales: PooledSales, count: int, seed: int
) -> dict[str, Any]:
    """A one-sided Monte Carlo test of clustering, under esda's names."""
    chance = np.array([_morans_i(values + each, weights) for each in sales.changes(count, seed)])
    return {
        "sim": chance,
        "p_sim": float((chance >= _morans_i(values, weights) - 1e-12).sum() + 1) / (count + 1),
        "EI_sim": float(chance.mean()),
        "VI_sim": float(chance.var()),
        "seI_sim": float(chance.std()),
    }


def _morans_i(values: np.ndarray, weights: sparse.csr_array) -> float:
    """I = z'Wz / z'z, for centred values z and weights whose rows add up to 1."""
    centred = values - values.mean()
    return float(centred @ (weights @ centred) / max(centred @ centred, 1e-300))


def _row_standardised(neighbours: sparse.csr_array) -> sparse.csr_array:
    return (sparse.diags_array(1 / neighbours.sum(axis=1)) @ neighbours).tocsr()


def _testable(
    streets: gpd.GeoDataFrame, layout: Layout, column: str
) -> tuple[np.ndarray, np.ndarray, sparse.csr_array]:
    values, adjacency = _numbers(streets, column), layout.adjacency
    known = np.isfinite(values)
    testable = known & (adjacency @ known.astype(int) > 0)
    rows = layout.order[testable[layout.order]]
    if len(rows) < _FEWEST_SEGMENTS or np.ptp(values[rows]) == 0:
        raise InputError(
            f"Moran's I of '{column}' is undefined: it needs at least {_FEWEST_SEGMENTS} touching "
            f"segments with values that vary, and {len(rows)} have "
            f"{len(np.unique(values[rows]))} distinct value(s). Test a column with more values."
        )
    return rows, values[rows], adjacency[rows][:, rows].astype(float)


def _numbers(streets: gpd.GeoDataFrame, column: str) -> np.ndarray:
    if column not in streets or not pd.api.types.is_numeric_dtype(streets[column]):
        raise InputError(
            f"The streets have no numeric column '{column}'. "
            "Name one that they have; streets.poss.predict(model) adds 'residual'."
        )
    return streets[column].to_numpy(float, na_value=np.nan)


@contextmanager
def _global_seed(seed: int) -> Iterator[None]:
    """esda.Moran takes no seed and draws from NumPy's global generator."""
    state = np.random.get_state()  # noqa: NPY002
    np.random.seed(seed)  # noqa: NPY002
    try:
        yield
    finally:
        np.random.set_state(state)  # noqa: NPY002
