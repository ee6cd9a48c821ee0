"""A fitted field solved again, for the questions that need its factor and not only its draws."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from geoposs.market.field.patches import reach_of
from geoposs.market.field.regression import Posterior, Regression
from geoposs.market.market import Market


@dataclass(frozen=True)
class Solved:
    """One patch at the market's variances. `rows` are the positions of its sales among all."""

    rows: np.ndarray
    price: np.ndarray
    posterior: Posterior

    @cached_property
    def residuals(self) -> np.ndarray:
        return self.price - self.posterior.regression.design @ self.posterior.mean(self.price)


class Resolved:
    """The `sales` of a market, as its `home_rows` with their ``weight`` and ``residual``.

    Their ``price`` is the log price that the field was fitted to: less the level and the form.
    """

    def __init__(self, market: Market, sales: pd.DataFrame) -> None:
        self.market = market
        self.sales = sales.assign(price=market.estimator.field.estimate(sales) + sales["residual"])
        self._last: tuple[int, Solved] | None = None

    def patch_of(self, rows: pd.DataFrame) -> np.ndarray:
        return self.market.estimator.field.patch_of_segment[rows["segment"].to_numpy()]

    def solved(self, patch: int) -> Solved:
        """Only the last one is kept, since a region's would not fit in memory together."""
        if self._last is None or self._last[0] != patch:
            self._last = patch, self._solved(patch)
        return self._last[1]

    def _solved(self, patch: int) -> Solved:
        market, segment = self.market, self.sales["segment"].to_numpy()
        owner = market.estimator.field.patch_of_segment
        rows = np.flatnonzero(reach_of(market.ground, owner == patch)[segment])
        sales, known = self.sales.iloc[rows], market.variances
        terms = [t for t in market.estimator.field.patches[patch].terms if t.name in known.terms]
        variances = np.array([known.terms[term.name] for term in terms])
        precision = sales["weight"].to_numpy() / known.noise
        posterior = Regression.of(terms, sales).posterior(precision, variances)
        return Solved(rows, sales["price"].to_numpy(), posterior)
