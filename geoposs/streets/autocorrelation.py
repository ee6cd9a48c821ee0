"""Moran's tests over the graph of touching segments."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy.special import ndtr

from geoposs.errors import InputError
from geoposs.streets.adjacency import centres, spatial_order, touching

if TYPE_CHECKING:
    import esda
    from libpysal.graph import Graph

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
) -> "esda.Moran | esda.Moran_Local":
    """Test whether segments that touch have similar values of `column`.

    Returns esda's global test or, with `local`, its local one. Segments with no value, or with no
    neighbour that has one, are left out: the result counts them in ``n_missing`` and
    ``n_isolated``. Its arrays are in an order that depends on the map alone, so that row order
    cannot change a p-value; ``ids`` holds the index labels in that order.
    """
    import esda

    rows, values, graph = _testable(streets, column)
    if local:
        test = esda.Moran_Local(
            values, graph, permutations=permutations, keep_simulations=False, seed=seed
        )
    else:
        with _global_seed(seed):
            test = esda.Moran(values, graph, permutations=permutations)
    test.rows, test.ids = rows, streets.index[rows]
    test.n_missing = int((~np.isfinite(_numbers(streets, column))).sum())
    test.n_isolated = len(streets) - len(rows) - test.n_missing
    return test


def clusters(
    streets: gpd.GeoDataFrame, column: str = "residual", *, significance: float = 0.05
) -> pd.DataFrame:
    """Label each segment's local Moran ``cluster``, with its two-sided p-value ``cluster_p``.

    The p-values come from the exact mean and variance under conditional permutation, so no
    random draw is involved. They are not corrected for the number of segments: `significance`
    of a patternless map is labelled too. Segments that cannot be tested get missing values.
    """
    test = moran(streets, column, local=True, permutations=0)
    score = np.divide(
        test.Is - test.EIc, np.sqrt(test.VIc), out=np.zeros(test.n), where=test.VIc > 0
    )
    p_value, label = np.full(len(streets), np.nan), np.full(len(streets), None)
    p_value[test.rows] = 2 * ndtr(-np.abs(score))
    label[test.rows] = np.where(
        p_value[test.rows] <= significance, np.take(CLUSTERS, test.q - 1), NO_CLUSTER
    )
    return pd.DataFrame({"cluster": label, "cluster_p": p_value}, index=streets.index)


def _testable(streets: gpd.GeoDataFrame, column: str) -> tuple[np.ndarray, np.ndarray, "Graph"]:
    from libpysal.graph import Graph

    values, adjacency = _numbers(streets, column), touching(streets)
    known = np.isfinite(values)
    testable = known & (adjacency @ known.astype(int) > 0)
    order = spatial_order(centres(streets))
    rows = order[testable[order]]
    if len(rows) < _FEWEST_SEGMENTS or np.ptp(values[rows]) == 0:
        raise InputError(
            f"Moran's I of '{column}' is undefined: it needs at least {_FEWEST_SEGMENTS} touching "
            f"segments with values that vary, and {len(rows)} have "
            f"{len(np.unique(values[rows]))} distinct value(s). Test a column with more values."
        )
    return rows, values[rows], Graph.from_sparse(adjacency[rows][:, rows].astype(float))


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
