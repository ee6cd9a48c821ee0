"""The market as a scikit-learn estimator, on points alone."""

from collections.abc import Sequence
from functools import partial

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from geoposs.errors import InputError
from geoposs.learning.threads import plain_algebra
from geoposs.market.distributions import check_level
from geoposs.market.fitting import fit_market
from geoposs.market.land import fit_land
from geoposs.market.market import Market
from geoposs.sales import Reading, prepare
from geoposs.sales.frames import check_names
from geoposs.steps.adjusting import market_sales, warn_of_unused
from geoposs.streets.crs import to_metric
from geoposs.streets.dates import Date, dates_of
from geoposs.valuation.asking import NO_PLOTS, answer_to, years_to
from geoposs.valuation.describing import REMOTE_METRES, described, to_value
from geoposs.valuation.fitting import land_beside
from geoposs.valuation.land import by_type, of_plots, split


class MarketRegressor(RegressorMixin, BaseEstimator):
    """Value homes from sales and their points, with no streets.

    It is the market of `value`, without the terms that need a street. Homes are the rows of a
    GeoDataFrame of points, with any of ``area`` (m²), ``date`` and ``dwelling_type``. Prices are in
    money. The sales pass through the same screens as those of `value`. A row of the type ``plot``
    with a ``lot`` (m²) is a building plot, and is valued as land.

    Parameters
    ----------
    traits
        Further columns to use. They may be numbers or text, and have gaps.
    keep
        Screens to turn off, as in `read_sales`.
    seed
        It sets the draws from which ranges are measured. No value depends on it.

    Attributes
    ----------
    status_ : pandas.Series
        For each sale, "used", "used for land" or the reason why it was set aside.

    Examples
    --------
    >>> import geoposs
    >>> from sklearn.model_selection import cross_val_score
    >>> sales = geoposs.simulate_town(size=300).sales
    >>> homes, prices = sales.drop(columns="price"), sales["price"]
    >>> model = geoposs.MarketRegressor(traits=["built"]).fit(homes, prices)
    >>> list(model.predict_interval(homes.head(3), level=0.8))
    ['lower', 'upper']
    >>> bool(cross_val_score(model, homes, prices, cv=3).mean() > 0.7)
    True
    """

    def __init__(
        self,
        traits: str | Sequence[str] = (),
        *,
        keep: str | Sequence[str] | None = None,
        seed: int = 0,
    ) -> None:
        self.traits, self.keep, self.seed = traits, keep, seed

    @plain_algebra()
    def fit(self, X: gpd.GeoDataFrame, y: ArrayLike) -> "MarketRegressor":
        """Learn from the homes `X` and their prices `y`, which are matched by position."""
        if np.shape(y) not in ((len(X),), (len(X), 1)):
            raise InputError(
                f"There are {len(X):,} homes, and prices of the shape {np.shape(y)}. "
                "Give one price for each home."
            )
        sales = _layer(X).assign(price=np.ravel(y))
        check_names(sales, self.traits)
        self.by_year_ = "year" in sales and dates_of(sales.filter(["date"])).isna().all()
        prepared = prepare(sales, traits=self.traits, keep=self.keep)
        prepared.accept()
        sold = market_sales(prepared)
        self.market_, _ = (fit_land if prepared.is_land else fit_market)(sold, seed=self.seed)
        self.land_, _ = land_beside(prepared, self.market_, sold, self.seed)
        warn_of_unused(sold, self.market_.dwellings)
        self.reading_, self.status_ = prepared.reading, prepared.sales["status"]
        return self

    def predict(self, X: gpd.GeoDataFrame) -> np.ndarray:
        """The price that a sale of each home is as likely to exceed as to fall short of.

        A home is valued at its own ``date``, or at its ``year`` if the sales had only years, or
        else on the day of the latest sale. One that cannot be valued, such as one with no
        point, gets NaN, and a warning says why.

        `X` holds the homes, with the columns that `fit` was given.
        """
        return self.homes(X)["value"].to_numpy()

    def predict_interval(self, X: gpd.GeoDataFrame, level: float = 0.9) -> pd.DataFrame:
        """The ``lower`` and ``upper`` ends of a range that holds a sale with the chance `level`.

        `X` holds the homes, as in `predict`.
        """
        return pd.DataFrame(self.homes(X, level=level)[["lower", "upper"]])

    @plain_algebra()
    def homes(
        self, X: gpd.GeoDataFrame, *, level: float = 0.9, date: Date | None = None
    ) -> gpd.GeoDataFrame:
        """Values and ranges, with what was ``assumed`` and a ``flag``, as in `Valuation.homes`.

        `X` holds the homes, as in `predict`. A range holds a sale with the chance `level`, and
        `date` is the day on which all the homes are valued.
        """
        check_is_fitted(self)
        check_level(level)
        homes = partial(self._valued, self.market_, self.reading_, level, date)
        if self.land_ is None:
            return homes(X)
        plots = partial(self._valued, self.land_, of_plots(self.reading_), level, date)
        return by_type(_layer(X), homes, plots)

    def land(
        self, X: gpd.GeoDataFrame, *, level: float = 0.9, date: Date | None = None
    ) -> gpd.GeoDataFrame:
        """Each home's ``land``, with its range, and its ``building``, as in `Valuation.land`."""
        check_is_fitted(self)
        if self.land_ is None:
            raise InputError(NO_PLOTS)
        valued = partial(self.homes, level=level, date=date)
        return split(_layer(X), valued, valued)

    def _valued(
        self, market: Market, reading: Reading, level: float, date: Date | None, X: gpd.GeoDataFrame
    ) -> gpd.GeoDataFrame:
        layer, day = _layer(X)[[X.geometry.name]], self.market_.latest if date is None else date
        points = shapely.centroid(to_metric(layer, market.ground.crs, "homes").geometry.to_numpy())
        xy = shapely.bounds(points)[:, :2].round(3)
        if self.by_year_ and "year" in X:
            X = X.assign(date=dates_of(X).array)
        homes = described(market, reading, X, years_to(market, day), dated=date is None)
        homes.faults[np.isnan(xy).any(axis=1)] = "no location, so not valued"

        rows = np.flatnonzero(homes.faults == "")
        spots = market.ground.spots(market.ground.find(xy[rows]), xy=xy[rows])
        grounds = (each.ground for each in (self.market_, market))
        metres = [np.hypot(*(g.middle[g.find(xy[rows])] - xy[rows]).T) for g in grounds]
        is_remote = np.minimum(*metres) > REMOTE_METRES
        homes.flags[rows[is_remote]] = "no sale within 1 km"
        ready = to_value(market, homes, spots)
        table = ready.table(market, ready.prices(market), level).set_axis(X.index)
        return answer_to("homes", gpd.GeoDataFrame(table, geometry=layer.geometry.array))


def _layer(homes: object) -> gpd.GeoDataFrame:
    if not isinstance(homes, gpd.GeoDataFrame) or homes.active_geometry_name not in homes:
        raise InputError(
            f"Homes are given as a GeoDataFrame with their points; got {type(homes).__name__}. "
            "Make one with geopandas.points_from_xy, or read a file with geoposs.read_sales."
        )
    return homes
