"""XGBoost on the possibilistic objective, in this process or on a Dask cluster."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import xgboost as xgb

from geoposs.errors import LimitError, import_extra
from geoposs.learning.objective import Objective

# XGBoost hands an objective one label per row, so the label is the row's number, as a float32.
MAX_ROWS = 2**24
_BINS = 64


@dataclass(frozen=True)
class Boosting:
    """One training problem, which can be solved on any of its rows."""

    matrix: np.ndarray
    feature_types: list[str]
    objective: Objective
    parameters: dict[str, Any]
    client: Any = None

    def __post_init__(self) -> None:
        if len(self.matrix) > MAX_ROWS:
            raise LimitError(
                f"Training is limited to {MAX_ROWS:,} rows, got {len(self.matrix):,}. "
                "Fit on a sample of them, and predict for all."
            )

    def train(
        self, rows: np.ndarray, rounds: int, watched: np.ndarray | None = None, patience: int = 0
    ) -> xgb.Booster:
        """Boost on `rows`. With `watched` rows, keep only the trees up to their lowest loss."""
        data = self._data(rows)
        options: dict[str, Any] = {
            "params": self.parameters
            | {
                "base_score": self.objective.start(rows),
                "max_bin": _BINS,
                "disable_default_eval_metric": True,
            },
            "dtrain": data,
            "num_boost_round": rounds,
            "obj": partial(_derivatives, self.objective),
            "verbose_eval": False,
        }
        if watched is not None:
            options |= {
                "evals": [(self._data(watched, ref=data), "validation")],
                "custom_metric": partial(_metric, self.objective),
                "early_stopping_rounds": patience,
            }
        if self.client is None:
            booster = xgb.train(**options)
        else:
            booster = import_extra("xgboost.dask", "dask").train(self.client, **options)["booster"]
        return booster if watched is None else booster[: booster.best_iteration + 1]

    def _data(self, rows: np.ndarray, ref: Any = None) -> Any:
        options: dict[str, Any] = {
            "feature_types": self.feature_types,
            "enable_categorical": True,
            "max_bin": _BINS,
            "ref": ref,
        }
        features, labels = self.matrix[rows], rows.astype(np.float32)
        if self.client is None:
            threads = self.parameters.get("nthread")
            return xgb.QuantileDMatrix(features, labels, nthread=threads, **options)
        return import_extra("xgboost.dask", "dask").DaskQuantileDMatrix(
            self.client, *_scattered(self.client, features, labels), **options
        )


def _derivatives(
    objective: Objective, prediction: np.ndarray, data: xgb.DMatrix
) -> tuple[np.ndarray, np.ndarray]:
    # Scaled to a Hessian of 1, as XGBoost's squared error is, so its settings mean the same.
    rows = data.get_label().astype(np.intp)
    weight = objective.weight[rows]
    return weight * objective.step(prediction, rows), weight


def _metric(objective: Objective, prediction: np.ndarray, data: xgb.DMatrix) -> tuple[str, float]:
    return "possibilistic-loss", objective.loss(prediction, data.get_label().astype(np.intp))


def _scattered(client: Any, *arrays: np.ndarray) -> list[Any]:
    """Give each worker an even share of every array, so that none trains on nothing."""
    dask_array = import_extra("dask.array", "dask")
    workers = list(client.nthreads())

    def spread(array: np.ndarray) -> Any:
        parts = zip(np.array_split(array, len(workers)), workers, strict=True)
        return dask_array.concatenate(
            [
                dask_array.from_delayed(
                    client.scatter(part, workers=[worker], hash=False), part.shape, part.dtype
                )
                for part, worker in parts
            ]
        )

    return [spread(array) for array in arrays]
