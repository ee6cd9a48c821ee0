"""Trees that catch what the field's sums cannot: how traits, dates and places interact."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import xgboost as xgb
from numpy.typing import ArrayLike
from scipy.optimize import lsq_linear

from geoposs.market.field.terms import ROLES

_SHARED = {"eta": 0.12, "colsample_bytree": 0.7, "base_score": 0.0}
_PATIENCE = 20
# What the blend is before held-out sales speak, and how many of them that opinion is worth.
_USUAL_BLEND, _PULL = np.array([0.3, 0.2]), 3.0
_MOST_ROWS = 400_000


@dataclass(frozen=True)
class Learner:
    """One of the two kinds of trees. Each predicts a correction to the field's estimate."""

    sees_field: bool
    half_life: float
    most_rounds: int
    settings: dict[str, float]

    def data(self, table: pd.DataFrame, **labels: np.ndarray) -> xgb.DMatrix:
        return matrix(table if self.sees_field else table.drop(columns=list(ROLES)), **labels)

    def head_start(self, table: pd.DataFrame) -> np.ndarray:
        """Trees that do not see the field must find all that it knows of place for themselves."""
        local = table[list(ROLES[1:])].sum(axis=1).to_numpy()
        return 0 * local if self.sees_field else -local

    def train(
        self,
        table: pd.DataFrame,
        error: np.ndarray,
        weight: np.ndarray,
        seed: int,
        rounds: int | None = None,
        watched: tuple[pd.DataFrame, np.ndarray, np.ndarray] | None = None,
    ) -> xgb.Booster:
        """Train for `rounds`, or for as long as that helps on the `watched` sales."""
        every = slice(None, None, 1 + len(table) // _MOST_ROWS)
        table, error, weight = table[every], error[every], weight[every]
        if "time" in table:
            weight = weight * 0.5 ** (-table["time"].to_numpy() / self.half_life)
        data = self.data(table, label=error - self.head_start(table), weight=weight / weight.mean())
        settings = _SHARED | self.settings | {"seed": seed}
        if watched is None:
            return xgb.train(settings, data, rounds or self.most_rounds)
        table, error, weight = watched
        checked = self.data(table, label=error - self.head_start(table), weight=weight)
        return stopped_early(settings, data, checked, self.most_rounds)

    def predict(self, booster: xgb.Booster, table: pd.DataFrame) -> np.ndarray:
        return self.head_start(table) + booster.predict(self.data(table))


LEARNERS = (
    Learner(True, 4.0, 200, {"max_depth": 5, "min_child_weight": 30, "max_bin": 64}),
    Learner(False, 2.5, 600, {"max_depth": 8, "min_child_weight": 5}),
)


@dataclass(frozen=True)
class Trees:
    """A booster for each of `LEARNERS`, and the share of its correction that is used."""

    boosters: list[xgb.Booster]
    blend: list[float]

    def corrections(self, table: pd.DataFrame) -> np.ndarray:
        if table.empty:
            return np.empty((0, len(LEARNERS)))
        pairs = zip(LEARNERS, self.boosters, strict=True)
        return np.column_stack([learner.predict(booster, table) for learner, booster in pairs])


def blend_for(corrections: np.ndarray, error: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The shares, each from 0 to 1, that best foresee the field's held-out errors."""
    root = np.sqrt(weight / (np.mean(weight * error**2) + 1e-12))
    left = np.vstack([corrections * root[:, None], _PULL * np.eye(2)])
    return lsq_linear(left, np.append(error * root, _PULL * _USUAL_BLEND), bounds=(0, 1)).x


def features(rows: pd.DataFrame, parts: pd.DataFrame) -> pd.DataFrame:
    """What trees see of a home: its traits, its date, its place on four axes, and the field."""
    x, y = rows["x"].to_numpy(), rows["y"].to_numpy()
    table = rows.filter(regex="^(size|time|number_|kind_|gap_)").assign(
        east=x, north=y, rising=x + y, falling=x - y
    )
    return pd.concat([table, parts[list(ROLES)].set_axis(rows.index)], axis=1).astype(np.float32)


def with_estimate(table: pd.DataFrame, corrections: np.ndarray, blend: ArrayLike) -> pd.DataFrame:
    """Add the blended ``estimate``, and the ``discord`` of the trees, which foretells errors."""
    estimate = table[list(ROLES)].to_numpy(float).sum(axis=1) + corrections @ np.asarray(blend)
    return table.assign(estimate=estimate, discord=np.abs(corrections).sum(axis=1))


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
