"""A fitted field solved again, for the questions that need its factor and not only its draws."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from geoposs.market.corrections import Ridges, fit_ridges
from geoposs.market.deletion import packed
from geoposs.market.field.patches import reach_of
from geoposs.market.field.regression import Posterior, Regression
from geoposs.market.field.sets import at_rows
from geoposs.market.field.terms import ROLES
from geoposs.market.market import Market
from geoposs.market.trees import features
from geoposs.market.vagueness import has_point


@dataclass(frozen=True)
class Solved:
    """One patch at the market's variances. `rows` are the positions of its sales among all."""

    rows: np.ndarray
    price: np.ndarray
    posterior: Posterior

    @cached_property
    def coefficients(self) -> np.ndarray:
        return self.posterior.mean(self.price)

    @cached_property
    def residuals(self) -> np.ndarray:
        return self.price - self.posterior.regression.design @ self.coefficients

    def left_out(self) -> np.ndarray:
        """The part of each role in each sale's estimate from the others, and then its error."""
        errors = self.residuals / (1 - self.posterior.leverage)
        return np.column_stack([self.posterior.left_out_parts(self.coefficients, errors), errors])


class Resolved:
    """The `sales` of a market, as its `home_rows` with their part in the fit.

    That is their ``weight`` and ``residual`` in the field, their ``fold`` and their
    ``ridge_weight``. Their ``price`` is the log price that the field was fitted to: less the
    level and the form.
    """

    def __init__(self, market: Market, sales: pd.DataFrame) -> None:
        self.market = market
        self.sales = sales.assign(price=market.estimator.field.estimate(sales) + sales["residual"])
        self._last: tuple[int, Solved] | None = None

    def patch_of(self, rows: pd.DataFrame) -> np.ndarray:
        return self.market.estimator.field.patch_of_segment[rows["segment"].to_numpy()]

    def positions(self, labels: np.ndarray) -> np.ndarray:
        """Groups of the sales' labels as groups of positions, without any that were not fitted."""
        return packed(self.sales.index.get_indexer(labels.ravel()).reshape(labels.shape))

    @cached_property
    def ridges(self) -> Ridges:
        """The corrections' ridges, fitted again. Their rows are positions of the sales."""
        sales, estimator = self.sales.reset_index(drop=True), self.market.estimator
        parts, owner = pd.DataFrame(0.0, sales.index, [*ROLES, "error"]), self.patch_of(sales)
        for patch in np.unique(owner):
            solved = self.solved(patch)
            owns = owner[solved.rows] == patch
            parts.iloc[solved.rows[owns]] = solved.left_out()[owns]
        parts["place"] += at_rows(estimator.explained, sales)
        left_out = parts[["error"]].assign(
            weight=sales["ridge_weight"],
            sold_here=(sales["sold_here"] - 1).clip(lower=0),
            has_point=has_point(sales),
        )
        is_held, table = sales["ridge_weight"] > 0, features(sales, parts)
        return fit_ridges(table[is_held], left_out[is_held], estimator.corrections.buildings)[0]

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
