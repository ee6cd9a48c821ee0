"""Trees on traits, dates and coordinates, which catch the sharp edges that the field smooths."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import xgboost as xgb

from geoposs.market.field.terms import ROLES

_SETTINGS = {
    "eta": 0.12,
    "max_depth": 8,
    "min_child_weight": 4,
    "subsample": 0.7,
    "colsample_bynode": 0.7,
    "base_score": 0.0,
}
_PATIENCE, _MOST_ROUNDS, _HALF_LIFE = 20, 600, 2.5
# On fewer sales than this, held-out ones tell the number of rounds too roughly.
_MANY_SALES = 20_000
# One run of trees depends on its seed, so runs are averaged until they have seen this many rows.
_ROWS_IN_RUNS, _MOST_RUNS = 120_000, 24
_MOST_ROWS = 400_000


@dataclass(frozen=True)
class Trees:
    """A `share` of a booster's correction to the field's estimate.

    Unless it `sees_field`, a booster must find all that the field knows of place for itself.
    """

    booster: xgb.Booster
    share: float = 1.0
    sees_field: bool = False

    @classmethod
    def fitted(
        cls,
        table: pd.DataFrame,
        error: np.ndarray,
        weight: np.ndarray,
        seed: int,
        *,
        rounds: int | None = None,
        watched: tuple[pd.DataFrame, np.ndarray] | None = None,
        steady: bool = False,
    ) -> "Trees":
        """Many sales are trained on for `rounds`, or for as long as that helps on the `watched`."""
        every = slice(None, None, 1 + len(table) // _MOST_ROWS)
        table, error, weight = table[every], error[every], weight[every]
        if "time" in table:
            weight = weight * 0.5 ** (-table["time"].to_numpy() / _HALF_LIFE)
        data = _unaided(table, label=error + _local(table), weight=weight / weight.mean())
        runs = int(np.clip(_ROWS_IN_RUNS // len(table), 1, _MOST_RUNS)) if steady else 1
        settings = _SETTINGS | {"seed": seed, "num_parallel_tree": runs}
        if len(table) < _MANY_SALES:
            rounds = max(10 * round(np.sqrt(len(table)) / 5), 10)
        if rounds or watched is None:
            return cls(xgb.train(settings, data, rounds or _MOST_ROUNDS))
        checked = _unaided(watched[0], label=watched[1] + _local(watched[0]))
        return cls(stopped_early(settings, data, checked, _MOST_ROUNDS))

    def predict(self, table: pd.DataFrame) -> np.ndarray:
        """The whole correction, of which `share` is used."""
        if table.empty:
            return np.empty(0)
        if self.sees_field:
            return self.booster.predict(matrix(table)).astype(float)
        return self.booster.predict(_unaided(table)) - _local(table)


def _unaided(table: pd.DataFrame, **labels: np.ndarray) -> xgb.DMatrix:
    return matrix(table.drop(columns=list(ROLES)), **labels)


def _local(table: pd.DataFrame) -> np.ndarray:
    return table[list(ROLES[1:])].sum(axis=1).to_numpy(float)


def features(rows: pd.DataFrame, parts: pd.DataFrame) -> pd.DataFrame:
    """What trees see of a home: its traits, its date, its place on four axes, and the field."""
    x, y = rows["x"].to_numpy(), rows["y"].to_numpy()
    table = rows.filter(regex="^(size|time|number_|kind_|gap_)").assign(
        east=x, north=y, rising=x + y, falling=x - y
    )
    return pd.concat([table, parts[list(ROLES)].set_axis(rows.index)], axis=1).astype(np.float32)


def matrix(table: pd.DataFrame, **labels: np.ndarray) -> xgb.DMatrix:
    kinds = ["c" if str(name).startswith("kind_") else "q" for name in table]
    values = table.to_numpy(np.float32)
    return xgb.DMatrix(values, feature_types=kinds, enable_categorical=True, **labels)


def stopped_early(
    settings: dict[str, float] | dict[str, object],
    data: xgb.DMatrix,
    watched: xgb.DMatrix,
    most: int,
) -> xgb.Booster:
    booster = xgb.train(
        settings,
        data,
        most,
        evals=[(watched, "watched")],
        early_stopping_rounds=_PATIENCE,
        verbose_eval=False,
    )
    return booster[: booster.best_iteration + 1]
