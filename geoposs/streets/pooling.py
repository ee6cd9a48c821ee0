"""From placed sales to each segment's sample and its possibility distribution."""

import re
from typing import Any, Literal

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.errors import InputError, warn
from geoposs.possibility import count_classes, estimate, sample_quantile
from geoposs.possibility.samples import as_counts
from geoposs.streets.adjacency import touching
from geoposs.streets.placement import USED, place_sales
from geoposs.streets.samples import Samples


def attach(
    streets: gpd.GeoDataFrame,
    sales: gpd.GeoDataFrame,
    *,
    dwelling_type: str | None = None,
    per_area: bool = False,
    max_distance: float = 50.0,
    classes: int = 20,
    method: Literal["likelihood", "sign"] = "likelihood",
) -> gpd.GeoDataFrame:
    """Give each segment its sample of sales and a possibility distribution over its median.

    A segment's sample is its own sales and those of the segments that touch it. Adds
    ``n_sales``, ``median``, ``pi_01``... and ``own_01``..., in place of any earlier ones. Sales
    set aside are counted by reason in a warning and in ``attrs["attach"]``.

    Parameters
    ----------
    dwelling_type
        Use one type only. By default all are used, each ranked among its own kind.
    per_area
        Rank price per square metre rather than price.
    max_distance
        A sale further than this many metres from every segment is set aside.
    classes
        The number of price classes: 20 gives ventiles.
    method
        How a sample becomes a distribution; see `geoposs.possibility.estimate`.
    """
    options: dict[str, Any] = {
        "dwelling_type": dwelling_type,
        "per_area": per_area,
        "max_distance": max_distance,
        "classes": classes,
    }
    return attach_placed(streets, place_sales(streets, sales, **options), method, options)


def attach_placed(
    streets: gpd.GeoDataFrame,
    placed: gpd.GeoDataFrame,
    method: Literal["likelihood", "sign"],
    options: dict[str, Any],
) -> gpd.GeoDataFrame:
    """The second half of `attach`, for sales that `place_sales` placed with `options`."""
    used = placed.loc[(placed["status"] == USED).to_numpy(), ["segment", "price_class"]]
    set_aside = {
        str(reason): int(count)
        for reason, count in placed["status"].value_counts().items()
        if reason != USED
    }
    reasons = "; ".join(f"{count:,}: {reason}" for reason, count in set_aside.items())
    if used.empty:
        raise InputError(
            f"None of the {len(placed):,} sales can be used ({reasons or 'there are none'}). "
            "Check the prices, the locations and the dwelling type, or give more sales."
        )
    if set_aside:
        warn(f"{len(placed) - len(used):,} of {len(placed):,} sales were set aside ({reasons}).")

    classes = options["classes"]
    rows = streets.index.to_flat_index().get_indexer(used["segment"])
    own = count_classes(rows, used["price_class"].to_numpy(int), classes=classes, size=len(streets))
    pooled = Samples(own, touching(streets)).pooled
    added = {
        "n_sales": pooled.sum(axis=1),
        "median": sample_quantile(pooled),
        **dict(zip(_names("pi", classes), estimate(pooled, method=method).T, strict=True)),
        **dict(zip(_names("own", classes), own.astype(np.int32).T, strict=True)),
    }
    earlier = class_columns(streets, "pi") + class_columns(streets, "own")
    result = with_columns(streets.drop(columns=earlier), added)
    result.attrs["attach"] = options | {"method": method, "used": len(used), "set_aside": set_aside}
    return result


def samples_of(streets: gpd.GeoDataFrame) -> Samples:
    """Rebuild the samples of streets that `attach` has been through, or of any part of them."""
    return Samples(as_counts(class_table(streets, "own")).astype(np.int32), touching(streets))


def class_columns(streets: pd.DataFrame, prefix: str) -> list[str]:
    """The columns ``prefix_01``, ``prefix_02``... that are present, in class order."""
    found = [name for name in streets.columns if re.fullmatch(rf"{prefix}_\d\d+", str(name))]
    return sorted(found, key=lambda name: int(name.rpartition("_")[2]))


def class_table(streets: pd.DataFrame, prefix: str) -> np.ndarray:
    """The ``pi`` or ``own`` columns as an array with one column per class."""
    names = class_columns(streets, prefix)
    if len(names) < 2 or names != _names(prefix, len(names)):
        raise InputError(
            f"The streets lack a full set of {prefix}_01, {prefix}_02... columns. "
            "Call streets.poss.attach(sales) first."
        )
    return streets[names].to_numpy()


def with_columns(streets: gpd.GeoDataFrame, columns: dict[str, Any]) -> gpd.GeoDataFrame:
    """Like `assign`, for many columns at once, and keeping `attrs`."""
    kept = streets.drop(columns=list(columns), errors="ignore")
    result = pd.concat([kept, pd.DataFrame(columns, index=streets.index)], axis=1)
    result.attrs = kept.attrs
    return result


def _names(prefix: str, classes: int) -> list[str]:
    return [f"{prefix}_{label:02d}" for label in range(1, classes + 1)]
