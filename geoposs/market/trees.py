"""Boosted trees on traits, dates, coordinates and buildings, for the edges that the field smooths.

They are not fitted to the field's errors, which hold the neighbours' noise. They are fitted to the
local part of the price, and the estimate moves a share of the way to their prediction.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from geoposs.lazy import Deferred, Unloaded
from geoposs.market.field.terms import ROLES

if TYPE_CHECKING:
    import xgboost as xgb
else:
    xgb = Unloaded("xgboost", package="")

# No rows or columns are sampled, so the trees depend on no seed.
_SETTINGS = {
    "eta": 0.17,
    "max_depth": 8,
    "min_child_weight": 4,
    "reg_lambda": 20,
    "max_bin": 64,
    "base_score": 0.0,
}
_PATIENCE, _MOST_ROUNDS, _MOST_WATCHED = 8, 400, 15_000
#: On fewer sales than this, held-out ones tell the number of rounds too roughly, and it is 2√n.
MANY_SALES = 20_000


@dataclass(frozen=True)
class Trees:
    """A `share` of a booster's difference from the field.

    Those of stored markets up to format 3 also count `in_streets`, and see no building. Some of
    format 2 see the field's parts, and give its error.
    """

    booster: Deferred["xgb.Booster"] = Deferred()
    share: float = 1.0
    in_streets: bool = False
    sees_field: bool = False

    def predict(self, table: pd.DataFrame, ranks: pd.DataFrame) -> np.ndarray:
        """The whole difference, for a `table` of `features` and the `ranks` of their buildings."""
        if table.empty:
            return np.empty(0)
        if self.sees_field:
            return self.booster.predict(matrix(table)).astype(float)
        seen = _seen(table, ranks.iloc[:, :0] if self.in_streets else ranks)
        return self.booster.predict(seen) - _local(table)


def fit_trees(
    table: pd.DataFrame,
    ranks: pd.DataFrame,
    error: np.ndarray,
    weight: np.ndarray,
    is_hidden: np.ndarray,
    rounds: int | None,
) -> Trees:
    """Train without the hidden rows, for so many `rounds` or for as long as those rows gain."""
    label, weight = error + _local(table), weight / weight.mean()

    def data(rows: np.ndarray) -> "xgb.DMatrix":
        return _seen(table[rows], ranks[rows], label=label[rows], weight=weight[rows])

    if len(table) < MANY_SALES:
        rounds = max(10 * round(np.sqrt(len(table)) / 5), 10)
    if rounds:
        return Trees(xgb.train(_SETTINGS, data(~is_hidden), rounds))
    watched = is_hidden & (np.arange(len(table)) % (1 + is_hidden.sum() // _MOST_WATCHED) == 0)
    return Trees(stopped_early(_SETTINGS, data(~is_hidden), data(watched), _MOST_ROUNDS))


def _seen(table: pd.DataFrame, ranks: pd.DataFrame, **labels: np.ndarray) -> "xgb.DMatrix":
    return matrix(pd.concat([table.drop(columns=list(ROLES)), ranks], axis=1), **labels)


def _local(table: pd.DataFrame) -> np.ndarray:
    return table[list(ROLES[1:])].to_numpy().sum(axis=1).astype(float)


def features(rows: pd.DataFrame, parts: pd.DataFrame) -> pd.DataFrame:
    """What corrections see of a home: its traits, date, place on four axes, and the field."""
    x, y = rows["x"].to_numpy(), rows["y"].to_numpy()
    traits = rows.filter(regex="^(size|time|number_|kind_|gap_)")
    setting = rows[sorted(rows.filter(regex="^setting_"))]
    place = pd.DataFrame({"east": x, "north": y, "rising": x + y, "falling": x - y}, rows.index)
    parts = parts[list(ROLES)].set_axis(rows.index)
    return pd.concat([traits, setting, place, parts], axis=1).astype(np.float32)


def matrix(table: pd.DataFrame, **labels: np.ndarray) -> "xgb.DMatrix":
    kinds = ["c" if "kind_" in str(name) else "q" for name in table]
    values = table.to_numpy(np.float32)
    return xgb.DMatrix(values, feature_types=kinds, enable_categorical=True, **labels)


def stopped_early(
    settings: dict[str, float] | dict[str, object],
    data: "xgb.DMatrix",
    watched: "xgb.DMatrix",
    most: int,
) -> "xgb.Booster":
    booster = xgb.train(
        settings,
        data,
        most,
        evals=[(watched, "watched")],
        early_stopping_rounds=_PATIENCE,
        verbose_eval=False,
    )
    return booster[: booster.best_iteration + 1]
