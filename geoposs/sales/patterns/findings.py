"""What the review of some sales has found so far."""

from dataclasses import dataclass, field
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.data_schemas.sales import AREA, TYPE
from geoposs.sales.patterns.baseline import Baseline
from geoposs.sales.patterns.levels import Kind, basis_of

#: Fewer sales show no pattern.
FEWEST_SALES = 10


@dataclass
class Findings:
    #: With their cells mended.
    sales: gpd.GeoDataFrame
    weight: np.ndarray
    #: The traits that describe the home alone, those that are someone's valuation of it, and those
    #: that describe its place.
    traits: list[str]
    assessments: list[str] = field(default_factory=list)
    place_traits: list[str] = field(default_factory=list)
    #: How traits were read, by name, so that homes are read alike.
    rules: dict[str, dict[str, Any]] = field(default_factory=dict)
    #: The rows that are a kind of their own in the fit, and those that have no weight in it.
    kinds: list[Kind] = field(default_factory=list)
    unweighted: list[Kind] = field(default_factory=list)
    #: The unused columns that say something of the prices, as `columns.described` gives them.
    columns: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    #: Why it cannot be told which rows are sales, and why no valuation can be made of them.
    refusals: list[str] = field(default_factory=list)
    objections: list[str] = field(default_factory=list)

    def sample(self, base: Baseline, names: list) -> pd.DataFrame:
        """These columns, for the rows of the baseline."""
        columns = {name: self.sales[name].array[base.rows] for name in names}
        return pd.DataFrame(columns, self.sales.index[base.rows])

    def added_to(self, base: Baseline, names: list) -> Baseline:
        """The baseline with terms for these columns too."""
        table = self.sample(base, [name for name in names if name not in (AREA, TYPE)])
        return base.with_terms({name: basis_of(cells) for name, cells in table.items()})
