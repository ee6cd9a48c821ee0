"""A fitted market: the price of any home, at any place and date, with its distribution."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from geoposs.cluster import run_each
from geoposs.market.assessments import Assessment
from geoposs.market.calibration import HomeErrors, StreetErrors
from geoposs.market.corrections import Corrections
from geoposs.market.distributions import Prices
from geoposs.market.dwellings import Dwellings
from geoposs.market.field.patches import Field
from geoposs.market.field.regression import Variances
from geoposs.market.field.sets import at_rows
from geoposs.market.ground import Ground
from geoposs.market.keys import dwelling_keys
from geoposs.market.ranges import cost_of_ranges
from geoposs.market.setting import Setting
from geoposs.market.trees import features
from geoposs.market.vagueness import doors, has_point, own_variance, variance_within

SAME_ADDRESS_METRES = 3.0
# Over so many years before the latest sale, a home's scale rises linearly to `growth` times itself.
_LAST_STRETCH = 0.25
_CHUNK_ROWS = 250_000
_UNSOLD = {"address": -1, "dwelling": -1, "sold_here": 0}


@dataclass(frozen=True)
class Estimator:
    """The best estimate of a log price: what the metrics explain, the field, and its corrections.

    Rows hold a spot on the ground, a table of traits, and maybe a ``time`` and an ``address``.
    """

    level: float
    explained: np.ndarray
    field: Field
    corrections: Corrections

    def features(self, rows: pd.DataFrame, *, of_homes: np.ndarray | bool = False) -> pd.DataFrame:
        """With the ``estimate`` of homes: in their own buildings, or else in middling ones."""
        return self.corrected(rows, self.field.parts(rows), of_homes=of_homes)

    def corrected(
        self,
        rows: pd.DataFrame,
        parts: pd.DataFrame,
        *,
        of_homes: np.ndarray | bool,
        boosters: np.ndarray | None = None,
    ) -> pd.DataFrame:
        """The `features` of rows whose `parts` in the field are known."""
        parts = parts.assign(place=parts["place"] + at_rows(self.explained, rows))
        has_one, sold_here = has_point(rows) & of_homes, rows["sold_here"].to_numpy()
        return self.corrections.estimated(features(rows, parts), has_one, sold_here, boosters)

    def log_prices(self, rows: pd.DataFrame) -> np.ndarray:
        """The typical prices of streets."""
        streets = replace(self, corrections=self.corrections.of_streets())
        chunks = (rows[at : at + _CHUNK_ROWS] for at in range(0, len(rows) or 1, _CHUNK_ROWS))
        return self.level + np.concatenate([streets.features(c)["estimate"] for c in chunks])


@dataclass(frozen=True)
class Market:
    """Its time is in years from the `latest` sale, back to `span` years before it.

    `volatility` and `trend` are the yearly changes to allow for beyond that sale. Figures for
    the whole city are over the segments that `is_in_city` marks.
    """

    ground: Ground
    is_in_city: np.ndarray
    dwellings: Dwellings
    setting: Setting
    addresses: np.ndarray
    sales_at_address: np.ndarray
    latest: pd.Timestamp | None
    span: float
    variances: Variances
    estimator: Estimator
    street_errors: StreetErrors
    home_errors: HomeErrors
    holdout: dict[str, float]
    volatility: float
    trend: float
    assessments: Sequence[Assessment] = ()

    def rows(
        self, spots: pd.DataFrame, table: pd.DataFrame, time: float | np.ndarray
    ) -> pd.DataFrame:
        """Join places with the traits of one home, or of one home each, at no known address."""
        traits = {name: np.resize(column.to_numpy(), len(spots)) for name, column in table.items()}
        spots = self.setting.added_to(spots)
        rows = spots.assign(**traits, **_UNSOLD, vagueness=spots.get("vagueness", 0.0))
        return rows.assign(time=np.clip(time, -self.span, 0)) if self.span else rows

    def streets(
        self, segments: np.ndarray, table: pd.DataFrame, time: float, client: Any = None
    ) -> Prices:
        """The typical price of one home on each segment.

        Only the field moves it in time, so that values, changes and indices agree.
        """
        spots, field = self.ground.spots(segments), self.estimator.field
        if client is not None and len(field.patches) > 1:
            return self._streets_by_patch(segments, table, time, client)
        latest, then = self.rows(spots, table, 0), self.rows(spots, table, time)
        centre = self.estimator.log_prices(latest)
        if time < 0:
            centre = centre + field.estimate(then) - field.estimate(latest)
        variance = self.street_errors.inflation * field.variance(then) + self.beyond(time)
        variance += self.variances.terms.get("unplaced", 0.0)
        return Prices(centre, np.sqrt(variance), self.street_errors.tails)

    def _streets_by_patch(
        self, segments: np.ndarray, table: pd.DataFrame, time: float, client: Any
    ) -> Prices:
        """Each worker is sent a market of one patch."""
        field, found = self.estimator.field, np.empty((2, len(segments)))
        rows_of = pd.Series(segments).groupby(field.patch_of_segment[segments]).indices

        def job(patch: int) -> tuple:
            alone = Field([field.patches[patch]], np.zeros(len(self.ground), np.int8))
            market = replace(self, estimator=replace(self.estimator, field=alone))
            return patch, market, segments[rows_of[patch]], table, time

        for patch, prices in run_each(client, _streets_of_a_patch, map(job, rows_of)):
            found[:, rows_of[patch]] = prices.centre, prices.scale
        return Prices(found[0], found[1], self.street_errors.tails)

    def home_rows(
        self, spots: pd.DataFrame, encoded: np.ndarray, time: np.ndarray, *, sold: bool = False
    ) -> pd.DataFrame:
        """As `rows`, for homes that may be at an address, or be a dwelling, that was sold.

        `sold` says that they are the market's own sales.
        """
        rows = self.rows(spots, self.dwellings.table(encoded), time)
        if len(self.addresses):
            metres, address = self._address_tree.query(doors(spots, sold=sold))
            rows["address"] = np.where(metres <= SAME_ADDRESS_METRES, address, -1)
            rows["sold_here"] = np.append(self.sales_at_address, 0)[rows["address"].to_numpy()]
            if "size" in rows:
                rows["dwelling"] = dwelling_keys(rows)
        return rows

    def homes(self, spots: pd.DataFrame, encoded: np.ndarray, time: np.ndarray) -> Prices:
        """The price of one sale of each home."""
        rows = self.home_rows(spots, encoded, time)
        return self.priced(rows, self.estimator.features(rows, of_homes=True), encoded, time)

    def priced(
        self,
        rows: pd.DataFrame,
        table: pd.DataFrame,
        encoded: np.ndarray,
        time: np.ndarray,
        more: np.ndarray | float = 0.0,
    ) -> Prices:
        """From the `features` of some `home_rows`, where the field may have `more` variance."""
        shared = self.street_errors.inflation * (self.estimator.field.variance(rows) + more)
        own, errors = own_variance(self.variances, rows), self.home_errors
        lateness = np.clip(1 + time / _LAST_STRETCH, 0, 1) if self.span else 0
        growth = 1 + lateness * (errors.growth - 1)
        of_place, of_sale = errors.scaled(table, shared, sale_variance(self.variances) + own)
        field, is_new = self.estimator.field, table["sold_here"].to_numpy() == 0
        within = variance_within(field, self.estimator.explained, rows)
        counted = own + self.variances.terms.get("zone in noise", 0.0)
        vague = (within - counted).clip(0) * (is_new & ~has_point(rows))
        unknown = self._cost_of_gaps(encoded) + cost_of_ranges(field, rows) + vague
        added = (self.beyond(time) + unknown) * errors.tails.per_deviation**2
        centre = self.estimator.level + table["estimate"].to_numpy(float)
        variance = (of_place + of_sale) * growth**2 + added
        evened = (of_place * growth**2 + added * bool(errors.floor)) / variance
        return Prices(centre, np.sqrt(variance), errors.tails, evened)

    def beyond(self, time: float | np.ndarray) -> np.ndarray:
        """The variance of the market's move since the last sale, which is not forecast."""
        years = np.maximum(time, 0)
        return self.volatility**2 * years + (self.trend * years) ** 2

    @cached_property
    def _address_tree(self) -> KDTree:
        return KDTree(self.addresses)

    def _cost_of_gaps(self, encoded: np.ndarray) -> np.ndarray:
        """The variance added by traits that sales nearly always give, found by blanking them."""
        dwellings = self.dwellings
        gaps = np.isnan(encoded) & ~dwellings.often_missing
        if not gaps.any():
            return np.zeros(len(encoded))
        sample = dwellings.sample[:: 1 + len(dwellings.sample) // 400]
        place = self.ground.spots(np.full(len(sample), len(self.ground) // 2))

        def estimate(traits: np.ndarray) -> np.ndarray:
            return self.estimator.field.parts(self.rows(place, dwellings.table(traits), 0))["home"]

        patterns, pattern = np.unique(gaps, axis=0, return_inverse=True)
        whole = estimate(sample)
        costs = [np.mean((estimate(np.where(p, np.nan, sample)) - whole) ** 2) for p in patterns]
        return np.array(costs)[pattern.ravel()]


def _streets_of_a_patch(job: tuple) -> tuple[int, Prices]:
    patch, market, *asked = job
    return patch, market.streets(*asked)


def sale_variance(variances: Variances) -> float:
    """Roughly how much a sale differs from its street's typical price."""
    return variances.noise + sum(variances.terms.get(name, 0.0) for name in ("address", "dwelling"))
