"""Horizontal equity: whether like homes are valued alike, except as their prices bear out."""

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from geoposs.audit.standard import Estimate, critical_z

#: In per cent. The standard has no such figure, so this limit is ours: half of a usual COD.
LIMITS = {"horizontal": (0.0, 5.0)}
_FEWEST_PAIRS = 15
# Two homes are as unlike for lying this far apart as for one standard deviation of a number.
_METRES = 1_000.0


def likeness(traits: pd.DataFrame) -> pd.DataFrame:
    """Each home's ``kind``, and coordinates in which near homes of one kind are alike."""
    numbers = traits.select_dtypes("number").astype(float)
    numbers = numbers.rank(pct=True).fillna(0.5) * np.sqrt(12)
    axes = [numbers.to_numpy(), np.zeros((len(traits), 1))]
    for _, shapes in traits.select_dtypes("geometry").items():
        shapes = gpd.GeoSeries(shapes)
        points = shapes.to_crs(shapes.estimate_utm_crs()).centroid
        axes.append(np.nan_to_num(np.column_stack([points.x, points.y])) / _METRES)
    labels = traits.select_dtypes(exclude=["number", "geometry"])
    kind = pd.util.hash_pandas_object(labels, index=False).array if labels.shape[1] else 0
    return pd.DataFrame(np.hstack(axes)).assign(kind=kind)


def horizontal(homes: pd.DataFrame, value: np.ndarray, price: np.ndarray, level: float) -> Estimate:
    """By how many per cent the values of like homes scatter without support from their prices.

    With dv and dp the gaps in log value and log price within a pair, it is the root of the mean of
    dv (dv - dp) / 2. Real differences between the two, and the luck of their sales, cancel in that.
    """
    one, other = _pairs(homes, pd.util.hash_array(value) ^ pd.util.hash_array(price + 0.5))
    if len(one) < _FEWEST_PAIRS:
        return np.nan, np.nan, np.nan
    gaps, unsupported = (np.log(each[one] / each[other]) for each in (value, value / price))
    products = _winsorised(gaps) * _winsorised(unsupported) / 2
    reach = critical_z(level) * products.std(ddof=1) / np.sqrt(len(products))
    return tuple(100 * np.sqrt(np.clip(products.mean() + np.array([0, -reach, reach]), 0, None)))


def _pairs(homes: pd.DataFrame, keys: np.ndarray) -> np.ndarray:
    """Neighbours in the order of a k-d tree, so that no home is in two pairs. `keys` break ties."""
    found, points = [np.empty((0, 2), int)], homes.drop(columns="kind").to_numpy()
    for rows in homes.groupby("kind").indices.values():
        rows = rows[np.argsort(keys[rows], kind="stable")]
        rows = rows[KDTree(points[rows], leafsize=2).indices]
        found.append(rows[: len(rows) // 2 * 2].reshape(-1, 2))
    return np.vstack(found).T


def _winsorised(gaps: np.ndarray) -> np.ndarray:
    most = np.quantile(np.abs(gaps), 0.99, method="lower")
    return gaps.clip(-most, most)
