"""What a valuation's numbers mean, and the fitted market that its answers come from."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_args

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy import sparse
from xgboost import Booster

from geoposs.errors import InputError, warn
from geoposs.io.packing import Codecs, pack, unpack
from geoposs.learning.storage import booster_from_dict, booster_to_dict
from geoposs.market.calibration import HomeErrors, StreetErrors
from geoposs.market.distributions import Prices, Tails
from geoposs.market.dwellings import Dwellings, Kind, Number
from geoposs.market.field.bases import Basis
from geoposs.market.field.patches import Field, Patch
from geoposs.market.field.solving import Variances
from geoposs.market.field.terms import Term
from geoposs.market.ground import Ground
from geoposs.market.market import Estimator, Market
from geoposs.market.trees import Trees
from geoposs.steps.adjusting import Date, as_date, years_after
from geoposs.streets.layout import layout_of
from geoposs.streets.placement import USED
from geoposs.valuation.drivers.effects import Effect, Effects


@dataclass(frozen=True)
class Appraisal:
    """All that is stored beside the tables. Dates are ISO text, or None if the sales have none."""

    market: Market
    effects: Effects
    home: dict[str, Any]
    date: str | None
    latest: str | None
    level: float
    per_area: bool
    max_distance: float
    options: dict[str, Any]  # of `value`, to run it again on fewer sales


# Stored under their names and with their fields, so these are part of the GeoPackage's format.
_STORED = (
    *(Appraisal, Effects, Effect, Market, Estimator, Ground, Dwellings, Number, Kind, Trees),
    *(Field, Patch, Term, Variances, *get_args(Basis), StreetErrors, HomeErrors, Tails),
)
_CODECS: Codecs = {Booster: (booster_to_dict, booster_from_dict)}


def packed(appraisal: Appraisal) -> bytes:
    return pack(appraisal, _CODECS)


def unpacked(stored: bytes, path: str) -> Appraisal:
    return unpack(stored, _STORED, _CODECS, f"The valuation in {path}")


class Appraised:
    """An appraisal joined with its streets and its sales. Every question starts here."""

    def __init__(
        self, appraisal: Appraisal, streets: gpd.GeoDataFrame, sales: gpd.GeoDataFrame | None
    ) -> None:
        self.appraisal, self.market, self.streets = appraisal, appraisal.market, streets
        self.layout, self._sales = layout_of(streets), sales
        self.latest = None if appraisal.latest is None else pd.Timestamp(appraisal.latest)

    @cached_property
    def segments(self) -> np.ndarray:
        """Each street's place on the market's ground."""
        return self.market.ground.find(self.layout.centres)

    @cached_property
    def frontage(self) -> np.ndarray:
        """Each street's weight in an average: its length, or next to nothing without homes."""
        fronted = self.streets.get("fronted", pd.Series(True, self.streets.index)).to_numpy(bool)
        return self.market.ground.length[self.segments].clip(1) * np.where(fronted, 1, 1e-9)

    @cached_property
    def sales(self) -> gpd.GeoDataFrame:
        """Those that were used."""
        if self._sales is None:
            raise InputError(
                "This needs the single sales, which the file lacks. Value the streets again."
            )
        return self._sales[(self._sales["status"] == USED).to_numpy()]

    def home(self, given: Mapping[str, Any] | None) -> dict[str, Any]:
        """The reference home, or `given` completed with what is usual for such a home."""
        if given is None:
            return self.appraisal.home
        dwellings, reference = self.market.dwellings, self.appraisal.home
        if "dwelling_type" in reference:
            given = {"dwelling_type": reference["dwelling_type"], **given}
        sold = pd.DataFrame([reference]) if self._sales is None else pd.DataFrame(self.sales)
        home = dwellings.typical(sold, dict(given))
        if reason := dwellings.strange(pd.DataFrame([home], index=[0]))[0]:
            warn(f"This home is unusual ({reason}), so its values deserve less trust.")
        return home

    def time(self, date: Date | None) -> float:
        """Years from the latest sale to `date`, which by default is the valuation's."""
        if self.latest is None:
            if date is not None:
                raise InputError("The sales have no dates, so values cannot be given at a date.")
            return 0.0
        day = as_date(self.appraisal.date or self.latest if date is None else date)
        time = float(years_after(pd.Series([day]), self.latest)[0])
        if time < -self.market.span - 1:
            first = self.latest - pd.Timedelta(days=365.25 * self.market.span)
            raise InputError(
                f"The sales begin in {first:%B %Y}, so {day:%Y-%m-%d} cannot be valued."
            )
        return time

    def prices(self, home: Mapping[str, Any], time: float) -> Prices:
        """The typical price of a whole home on each street."""
        return self.market.streets(self.segments, self.market.dwellings.one(home), time)

    def divisor(self, home: Mapping[str, Any]) -> float:
        """What turns the price of the home into the unit of ``value_money``."""
        return float(home["area"]) if self.appraisal.per_area else 1.0

    def averages(
        self, weights: sparse.csr_array, home: Mapping[str, Any], time: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Weighted sums of the field over the streets, with draws of their calibrated errors."""
        used = np.unique(weights.indices)
        spots = self.market.ground.spots(self.segments[used])
        rows = self.market.rows(spots, self.market.dwellings.one(home), time)
        estimate, draws = self.market.estimator.field.combined(rows, weights[:, used])
        return estimate, draws * np.sqrt(self.market.street_errors.inflation)

    def spread(self, centre: np.ndarray, draws: np.ndarray, added: float = 0.0) -> Prices:
        scale = np.sqrt(np.mean(draws**2, axis=1, dtype=float) + added + 1e-18)
        return Prices(centre, scale, self.market.street_errors.tails)

    def on_streets(self, columns: dict[str, Any]) -> gpd.GeoDataFrame:
        return gpd.GeoDataFrame(columns, self.streets.index, geometry=self.streets.geometry.array)


def per_cent(log_ratio: np.ndarray | float) -> np.ndarray:
    return 100 * np.expm1(log_ratio)
