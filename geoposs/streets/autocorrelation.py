"""Moran's tests over the graph of touching segments."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtr

from geoposs.errors import InputError
from geoposs.streets.layout import Layout, layout_for
from geoposs.streets.shuffling import SaleSigns

if TYPE_CHECKING:
    import esda

# In the order of esda's quadrants: a segment's own value, then its neighbours'.
CLUSTERS = ("high among high", "low among high", "low among low", "high among low")
NO_CLUSTER = "not significant"
# The variance of Moran's I divides by n - 3.
_FEWEST_SEGMENTS = 4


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

    Neighbours share pooled sales, so the usual p-value of ``residual`` or ``median`` is small even
    when prices are random. For these columns the global test also shuffles the sales themselves:
    ``sales_i`` is Moran's I of the share of pooled sales above expectation, ``shuffled_i`` is what
    pooling alone gives, and ``shuffled_p`` is the chance of reaching ``sales_i`` by pooling alone.

    >>> import geoposs
    >>> town = geoposs.simulate_town(size=300)
    >>> test = town.streets.poss.attach(town.sales).poss.moran("median")
    >>> bool(test.I > 0.5), test.shuffled_p < 0.05
    (True, True)
    """
    import esda
    from libpysal.graph import Graph

    layout = layout_for(streets, layout)
    rows, values, neighbours = _testable(streets, layout, column)
    graph = Graph.from_sparse(neighbours)
    if local:
        test = esda.Moran_Local(
            values, graph, permutations=permutations, keep_simulations=False, seed=seed
        )
    else:
        with _global_seed(seed):
            test = esda.Moran(values, graph, permutations=permutations)
        if signs := SaleSigns.of(streets, layout, column, rows, neighbours):
            vars(test).update(signs.global_test(seed))
    test.rows, test.ids = rows, streets.index[rows]
    test.n_missing = int((~np.isfinite(_numbers(streets, column))).sum())
    test.n_isolated = len(streets) - len(rows) - test.n_missing
    return test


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
    if signs := SaleSigns.of(streets, layout, column, rows, neighbours):
        lag = signs.lag_scores()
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
