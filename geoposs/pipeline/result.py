"""Everything that one valuation found."""

from dataclasses import dataclass, field
from typing import Any

import geopandas as gpd
import pandas as pd

from geoposs.learning.model import Model


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """What `geoposs.run` returns and a GeoPackage holds.

    `shap` has a row per street and a column per feature; with ``summary["shap_baseline"]`` a row
    adds up to ``predicted``. `summary` holds the figures, and `parameters` what was asked for.
    """

    streets: gpd.GeoDataFrame
    sales: gpd.GeoDataFrame | None = None
    model: Model | None = None
    shap: pd.DataFrame | None = None
    summary: dict[str, Any] = field(default_factory=dict)
    parameters: dict[str, Any] = field(default_factory=dict)
