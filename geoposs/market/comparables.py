"""The plain method to beat: adjust for the home and the date, and average the nearest sales."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.spatial import KDTree


def plain_comparables(
    sales: pd.DataFrame,
    traits: Sequence[str],
    xy: np.ndarray,
    days: np.ndarray,
    is_asked: np.ndarray,
    neighbours: int = 30,
) -> np.ndarray:
    """Value the sales that are asked for, at the date of the last of the others."""
    return np.exp(np.add(*home_and_place(sales, traits, xy, days, is_asked, neighbours)))[is_asked]


def home_and_place(
    sales: pd.DataFrame,
    traits: Sequence[str],
    xy: np.ndarray,
    days: np.ndarray,
    is_asked: np.ndarray,
    neighbours: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Splines of the traits and the date, and the neighbours' mean residual, fitted in turn."""
    from sklearn.linear_model import Ridge
    from sklearn.preprocessing import OneHotEncoder, SplineTransformer

    known = ~is_asked
    table = pd.DataFrame(sales[list(traits)]).assign(day=np.minimum(days, days[known].max()))
    numbers = table.select_dtypes("number").astype(float)
    if "area" in numbers:
        numbers["area"] = np.log(numbers["area"].where(numbers["area"] > 0))
    numbers = numbers.fillna(numbers[known].median()).fillna(0)
    numbers = numbers.clip(*(numbers[known].quantile(q) for q in (0.001, 0.999)), axis=1)
    columns = [SplineTransformer(degree=2).fit(numbers[known]).transform(numbers)]
    columns.append(numbers.filter(["area"]).to_numpy())
    if len((kinds := table.drop(columns=numbers.columns)).columns):
        encoder = OneHotEncoder(max_categories=40, sparse_output=False)
        columns.append(encoder.fit_transform(kinds.astype(object).map(str)))
    design, price = np.hstack(columns), np.log(sales["price"].to_numpy(float)[known])

    count = min(neighbours, known.sum() - 1)
    nearest = KDTree(xy[known]).query(xy, count + 1)[1]
    # A known sale is not its own neighbour, even among others at its address.
    is_itself = nearest == np.where(known, known.cumsum() - 1, -1)[:, None]
    nearest = np.take_along_axis(nearest, np.argsort(is_itself, axis=1, kind="stable")[:, :-1], 1)
    local = np.zeros(len(xy))
    for _ in range(5):
        fitted = Ridge(alpha=0.1).fit(design[known], price - local[known]).predict(design)
        local = (price - fitted[known])[nearest].mean(axis=1)
    return fitted, local
