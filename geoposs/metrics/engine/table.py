"""Put the values beside the streets that were given."""

import numpy as np
import pandas as pd

from geoposs.errors import warn
from geoposs.metrics.metric import FAMILIES


def beside(
    streets: pd.DataFrame,
    segment: np.ndarray,
    names: list[str],
    values: np.ndarray,
    affected: np.ndarray,
    near_edge: np.ndarray,
) -> pd.DataFrame:
    """Give each row the values of its `segment`, and none where that is -1. Uses `values` up."""
    count = values.shape[1]
    if count < len(streets):
        values = np.pad(values, ((0, 0), (0, len(streets) - count)))
    for row in values:  # one at a time: a second copy of a region's table would be large
        row[:] = np.append(row[:count], np.nan)[segment]
    table = pd.DataFrame(values.T, columns=names, copy=False)
    table["near_edge"] = np.append(near_edge, False)[segment]
    listed = np.append(_listed(affected, names), "")[segment]

    replaced = streets.columns.intersection(table.columns.union(["edge_metrics"]))
    kept = streets.drop(columns=replaced).reset_index(drop=True)
    if _was_measured(streets):
        listed = _with_earlier(listed, streets.get("edge_metrics"), kept.columns)
    elif len(replaced):
        warn(
            f"measure replaced these columns of the streets: {', '.join(replaced)}. If they are "
            "your own, rename them first."
        )
    table["edge_metrics"] = listed
    return pd.concat([kept, table], axis=1).set_axis(streets.index)


def _was_measured(streets: pd.DataFrame) -> bool:
    families = {str(name).partition("_")[0] for name in streets.columns}
    return "near_edge" in streets and not families.isdisjoint(FAMILIES)


def _listed(marks: np.ndarray, names: list[str]) -> np.ndarray:
    """Join the names that each column marks. Few of those lists differ."""
    packed = np.packbits(np.pad(marks, ((0, 1), (0, 0))), axis=0).T.copy()
    _, first, pattern = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), True, True)
    texts = [", ".join(np.array(names, object)[marks[:, column]]) for column in first]
    return np.array(texts, object)[pattern]


def _with_earlier(listed: np.ndarray, earlier: pd.Series | None, kept: pd.Index) -> np.ndarray:
    """Go on listing the metrics of an earlier call that stay."""
    if earlier is None:
        return listed
    pair, pairs = pd.factorize(pd.MultiIndex.from_arrays([earlier.fillna(""), listed]))
    texts = [
        ", ".join(filter(None, [*(n for n in old.split(", ") if n in kept), new]))
        for old, new in pairs
    ]
    return np.array(texts, object)[pair]
