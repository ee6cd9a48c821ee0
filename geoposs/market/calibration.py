"""How far the market's estimates miss, learned from sales that they were made without."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import xgboost as xgb

from geoposs.learning.threads import side_by_side
from geoposs.market.distributions import Tails
from geoposs.market.trees import matrix, stopped_early

_NOISE_TREES = {
    "objective": "reg:gamma",
    "eta": 0.1,
    "max_depth": 3,
    "min_child_weight": 40,
    "reg_lambda": 30,
    "max_bin": 32,
}
# Later sales are usually missed by this much more, an opinion worth so many of them.
_USUAL_GROWTH, _GROWTH_PULL = 1.05, 150
# The field's own variance is expected to be right within about this share.
_VARIANCE_DOUBT = 0.5


@dataclass(frozen=True)
class StreetErrors:
    """A street's typical price errs with `inflation` times the field's variance."""

    inflation: float
    tails: Tails

    @classmethod
    def of(cls, hidden: pd.DataFrame) -> "StreetErrors":
        """Learn from the ``segment``, ``address``, ``error`` and ``variance`` of hidden sales.

        Nobody observes a street's typical price. But what the errors at two addresses of one
        street have in common is the street's error, however noisy each sale is.
        """
        limit = 3 * 1.4826 * hidden["error"].abs().median() + 3 * np.sqrt(hidden["variance"])
        clipped = hidden.assign(error=hidden["error"].clip(-limit, limit))
        addresses = clipped.groupby(["segment", "address"]).mean()
        streets = addresses.assign(square=addresses["error"] ** 2).groupby("segment")
        count, mean = streets.size(), streets.mean()
        count, mean = count[count > 1], mean[count > 1]
        if count.empty:
            return cls(1.0, Tails.of(np.empty(0), padding=200))
        scatter = (mean["square"] - mean["error"] ** 2) * count / (count - 1)
        common = mean["error"] ** 2 - scatter / count
        noise = np.average(scatter, weights=count - 1) / count
        # Neighbouring streets share their errors, so they count for less than their number.
        information = (mean["variance"] / (mean["variance"] + noise)) ** 2 / 8
        prior = _VARIANCE_DOUBT**-2
        ratios = information @ (common / mean["variance"])
        inflation = max(float((ratios + prior) / (information.sum() + prior)), 1.0)

        shared = inflation * mean["variance"]
        telling = (mean["error"] / np.sqrt(shared + noise))[shared > noise].to_numpy()
        return cls(inflation, Tails.of(telling, padding=200))


@dataclass(frozen=True)
class HomeErrors:
    """One sale errs by its expected deviation, times what trees make of the home.

    At the latest date, and after it, that is multiplied by `growth`.
    """

    trees: xgb.Booster
    growth: float
    tails: Tails

    @classmethod
    def of(
        cls, table: pd.DataFrame, error: np.ndarray, is_later: np.ndarray, seed: int
    ) -> "HomeErrors":
        """Learn from held-out errors, each over its expected deviation."""
        size = np.abs(error).clip(1e-2, 8 * np.median(np.abs(error)) + 1e-2)
        watched = np.random.default_rng(seed).permutation(len(error)) % 4 == 0
        parts = [matrix(table[rows], label=size[rows]) for rows in (~watched, watched)]
        settings = _NOISE_TREES | {"seed": seed, "base_score": size.mean()}
        (trees,) = side_by_side(
            [lambda: stopped_early(settings, parts[0], parts[1], 150)], len(size)
        )
        errors = error / trees.predict(matrix(table))

        growth = _USUAL_GROWTH
        if is_later.any():
            later, within = (np.quantile(np.abs(errors[r]), 0.85) for r in (is_later, ~is_later))
            trust = is_later.sum() / (is_later.sum() + _GROWTH_PULL)
            growth += trust * (later / max(within, 1e-9) - growth)
        errors = np.where(is_later, errors / growth, errors)
        return cls(trees, float(growth), Tails.of(errors, padding=10, spread=1.3))

    def factor(self, table: pd.DataFrame) -> np.ndarray:
        return self.trees.predict(matrix(table)).astype(float) if len(table) else np.empty(0)
