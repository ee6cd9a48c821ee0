"""The sales as the field reads them, and their prices adjusted to one home and one date."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from geoposs.market.dwellings import AREA, Dwellings
from geoposs.market.field.fitting import Fitted, Terms, fit_field
from geoposs.market.field.terms import OF_HOME, terms_for
from geoposs.market.ground import Ground
from geoposs.market.keys import dwelling_keys, folds, hashed, random_keys
from geoposs.market.ranges import narrowed, observed_prices, with_censored_drawn
from geoposs.market.setting import Setting
from geoposs.market.vagueness import doors

# With fewer sales at addresses that sold more than once, an address cannot be told from noise.
_FEWEST_REPEATS = 30
# A term for each dwelling nearly doubles the unknowns, so a large market gets one only if this
# share of its sales are of a dwelling that was sold before.
_LARGE, _MANY_RESALES = 20_000, 0.2


@dataclass(frozen=True)
class Sales:
    """All that a market is fitted to, in an order that does not depend on the input's.

    `homes` has the ``price``, the area, the type and the columns named in `traits`, `place_traits`
    and `assessments`, with the bounds of any that are ranges. `time` is in years up to 0, the day
    of the `latest` sale. Copies of one deal have one `original`. A `weight` under 1 adds noise.
    A `setting` takes the place of the one that the `place_traits` would give.
    """

    ground: Ground
    spots: pd.DataFrame
    homes: pd.DataFrame
    latest: pd.Timestamp | None
    time: np.ndarray
    original: np.ndarray
    weight: np.ndarray
    is_in_a_zone: np.ndarray
    traits: Sequence[str] = ()
    place_traits: Sequence[str] = ()
    assessments: Sequence[str] = ()
    setting: Setting | None = None
    terms: Terms = terms_for


@dataclass(frozen=True)
class Adjustment:
    """A field without the streets' form, which is enough to adjust prices.

    `rows` has the sales that were `kept`, one for each deal, with log prices less the `level`.
    Their ``door`` is a row of `doors`. `deal` is each given sale's row there.
    """

    dwellings: Dwellings
    setting: Setting
    rows: pd.DataFrame
    doors: np.ndarray
    level: float
    kept: np.ndarray
    deal: np.ndarray
    fitted: Fitted

    def prices(self, home: Mapping[str, Any]) -> np.ndarray:
        """Each sale's price, had it been of this `home`, sold there on the latest day."""
        same = {name: column.iloc[0] for name, column in self.dwellings.one(home).items()}
        if "time" in self.rows:
            same["time"] = 0.0
        of_home = self.fitted.field.only(OF_HOME).estimate(self.rows.assign(**same))
        return np.exp(self.level + self.of_place + of_home)[self.deal]

    @property
    def of_place(self) -> np.ndarray:
        """Each log price less the effects of its home and date. Place and noise are left."""
        return (self.rows["price"] - self.fitted.sales["of_home"]).to_numpy()


def adjust(sales: Sales, client: Any = None) -> Adjustment:
    kept, deal = np.unique(sales.original, return_inverse=True)
    spots, homes = (each.iloc[kept].reset_index(drop=True) for each in (sales.spots, sales.homes))
    time, level = sales.time[kept], float(np.log(homes["price"].median()))
    dwellings = Dwellings.of(homes, sales.traits)
    setting = sales.setting or Setting.of(
        homes[list(sales.place_traits)], spots[["x", "y"]].to_numpy()
    )
    encoded, spread = narrowed(dwellings, homes)
    table = dwellings.table(encoded)
    rows = pd.concat([setting.added_to(spots, homes), table], axis=1)
    if time.any():
        rows["time"] = time

    door, points = pd.factorize(doors(spots, sold=True).round(1) @ [1, 1j])
    day = np.rint(365.25 * time) + (sales.latest.toordinal() if sales.latest else 0)
    where = homes.filter([AREA]).assign(x=points.real[door], y=points.imag[door])
    rows["door"], rows["key"] = door, random_keys(where.assign(day=day))
    rows["fold"] = folds(hashed(where), rows["key"].to_numpy())
    rows = _with_repeats(rows).assign(
        **observed_prices(rows, spread, homes, sales.weight[kept], level)
    )

    fitted = fit_field(sales.ground, rows, client, sales.terms)
    rows["price"] = with_censored_drawn(rows, fitted)
    xy = np.column_stack([points.real, points.imag])
    return Adjustment(dwellings, setting, rows, xy, level, kept, deal, fitted)


def _with_repeats(rows: pd.DataFrame) -> pd.DataFrame:
    """With an ``address`` and a ``dwelling``, if enough sales share one to tell it from noise."""
    repeats = len(rows) - rows["door"].nunique()
    if "set" not in rows and repeats < max(_FEWEST_REPEATS, len(rows) / 50):
        return rows
    rows = rows.assign(address=rows["door"])
    if "size" in rows:
        dwelling = dwelling_keys(rows)
        fewest = _MANY_RESALES * len(rows) if len(rows) > _LARGE else _FEWEST_REPEATS
        if len(rows) - len(pd.unique(dwelling)) >= fewest:
            rows["dwelling"] = dwelling
    return rows
