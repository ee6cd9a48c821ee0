"""How far the market's estimates miss, learned from sales that they were made without."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from geoposs.lazy import Deferred
from geoposs.learning.threads import side_by_side
from geoposs.market.distributions import Tails
from geoposs.market.field.terms import ROLES
from geoposs.market.trees import matrix, stopped_early

if TYPE_CHECKING:
    from xgboost import Booster

_NOISE_TREES = {
    "objective": "reg:gamma",
    "eta": 0.15,
    "max_depth": 3,
    "min_child_weight": 40,
    "reg_lambda": 30,
    "max_bin": 32,
}
# The prior for `growth`: later sales have 5% larger errors. It weighs as much as 150 sales.
_USUAL_GROWTH, _GROWTH_SALES = 1.05, 150
_MOST_OF_AN_ADDRESS = 30
# The width of the noise that hides a sale's own error from the trees, in median errors.
_BLUR = 1.5


@dataclass(frozen=True)
class StreetErrors:
    """A street's typical price errs with `inflation` times the field's posterior variance."""

    inflation: float
    tails: Tails

    @classmethod
    def normal(cls) -> "StreetErrors":
        return cls(1.0, Tails.of(np.empty(0), padding=200))


@dataclass(frozen=True)
class HomeErrors:
    """A sale's error scale is its expected deviation, times a factor that trees predict.

    The trees mostly learn the noise. Quiet prices do not make an unsold place better known, so the
    factor on the field's own error is at least the `floor`, which leaves it its posterior width. At
    the latest date, and after it, the scale is multiplied by `growth`. Markets of format 3 or less
    have no floor, and keep their skew everywhere.
    """

    growth: float
    floor: float
    tails: Tails
    trees: Deferred["Booster"] = Deferred()

    def scaled(self, table: pd.DataFrame, of_field: np.ndarray, of_sale: np.ndarray) -> np.ndarray:
        """Rows of the variance that is owed to an unsold place, and of the rest.

        At an address that has sold, the address's effect makes up for the field's error.
        """
        factor = self.trees.predict(matrix(table)).astype(float) if len(table) else np.empty(0)
        of_place = of_field * (table["sold_here"].to_numpy() == 0) * bool(self.floor)
        rest = of_sale + of_field - of_place
        return np.array([np.maximum(factor, self.floor) ** 2 * of_place, factor**2 * rest])


def fit_home_errors(
    table: pd.DataFrame,
    error: np.ndarray,
    deviation: np.ndarray,
    sales: pd.DataFrame,
    growth: float,
) -> HomeErrors:
    """Learn from left-out errors, and the `deviation` that the field expects of each."""
    # The sales of each ``door`` are capped, so that one large building does not set all ranges.
    at_door = sales.groupby("door")["key"]
    is_fair = at_door.rank().to_numpy() <= max(_MOST_OF_AN_ADDRESS, len(sales) / at_door.ngroups)
    table, error, deviation, key = (
        each[is_fair] for each in (table, error, deviation, sales["key"])
    )
    watched, table = key.rank().to_numpy() <= len(error) / 4, _blurred(table, error, key)

    size = np.abs(error) / deviation
    size = size.clip(1e-2, 8 * np.median(size) + 1e-2)
    shown, hidden = (matrix(table[rows], label=size[rows]) for rows in (~watched, watched))
    settings = _NOISE_TREES | {"base_score": size.mean()}
    (trees,) = side_by_side([lambda: stopped_early(settings, shown, hidden, 100)], len(size))
    tails = Tails.of(error / deviation / trees.predict(matrix(table)), padding=10, spread=1.3)
    return HomeErrors(growth, tails.per_deviation, tails, trees)


def _blurred(table: pd.DataFrame, error: np.ndarray, key: pd.Series) -> pd.DataFrame:
    """With a little noise, drawn by each sale's key, on whatever comes from the field.

    Where many sales share an estimate, as in a zone or without traits, a left-out one differs from
    it by a trace of that sale's own error. Trees would read the error from that trace. A column
    that the noise would drown is made constant.
    """
    width, blurred = _BLUR * np.median(np.abs(error)), {}
    for name in table.columns.intersection([*ROLES, "estimate", "discord"]):
        key = pd.util.hash_pandas_object(key, index=False)
        noise = width * (key.to_numpy() / 2**64 - 0.5)
        blurred[name] = table[name] + noise if table[name].std() > noise.std() else 0.0
    return table.assign(**blurred)


def growth_of(sales: pd.DataFrame, noise: float) -> float:
    """How much more the later sales are missed ``ahead`` of time than when each is left out.

    The market's own move is allowed for elsewhere, so the errors are taken around their median.
    """
    later = sales[sales["ahead"].notna()]
    if later.empty:
        return _USUAL_GROWTH
    errors = later[["ahead", "error"]] - later[["ahead", "error"]].median()
    ahead, alone = errors.div(np.sqrt(later["variance"] + noise), axis=0).abs().quantile(0.85)
    trust = len(later) / (len(later) + _GROWTH_SALES)
    return float(max(_USUAL_GROWTH + trust * (ahead / max(alone, 1e-9) - _USUAL_GROWTH), 1))


def holdout_of(error: np.ndarray, ahead: pd.Series, sales: pd.DataFrame) -> dict[str, float]:
    """How far off held-out sales were valued, as shares of their price: the later ones, if any."""
    years = 0.0
    if ahead.notna().any():
        error = (ahead - ahead.median()).dropna().to_numpy()
        years = -float(sales["time"][~sales["later"]].max())
    half, most = np.quantile(np.abs(np.expm1(-error)), [0.5, 0.9])
    return {"sales": len(error), "years": years, "half": float(half), "nine_in_ten": float(most)}
