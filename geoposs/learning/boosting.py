"""XGBoost on an objective of ours or of its own, in this process or on a Dask cluster."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import xgboost as xgb
from sklearn.utils import check_random_state

from geoposs.errors import GeopossError, LimitError, import_extra, warn
from geoposs.learning.cluster import scattered
from geoposs.learning.objective import IntervalObjective, Memo, Objective

# XGBoost hands an objective one label per row, so the label is the row's number, as a float32.
MAX_ROWS = 2**24
BINS = 32
_PASSED_ON = ("learning_rate", "min_child_weight", "subsample", "colsample_bytree", "reg_lambda")

Ours = Objective | IntervalObjective


class BuiltIn(NamedTuple):
    """One of XGBoost's own objectives, by its parameters, with a label and weight per row."""

    parameters: dict[str, Any]
    label: np.ndarray
    weight: np.ndarray


class Boosted(NamedTuple):
    booster: xgb.Booster
    depth: int
    validation_loss: float | None


def boost(
    settings: dict[str, Any],
    matrix: np.ndarray,
    objective: Ours | BuiltIn,
    rows: np.ndarray,
    group: np.ndarray,
    feature_types: list[str] | None = None,
    client: Any = None,
) -> Boosted:
    """Train on `rows`, whose groups are `group`, with a `PossibilisticRegressor`'s `settings`.

    The matrix has no names, so ``monotone_constraints`` is here a tuple with a sign per column.
    """
    random = check_random_state(settings["random_state"])
    parameters = tree_parameters(settings | {"random_state": random})
    problem = _Problem(matrix, feature_types, objective, parameters, client)
    depths, rounds = np.atleast_1d(settings["max_depth"]).tolist(), settings["n_estimators"]
    patience, fraction = settings["early_stopping_rounds"] or None, settings["validation_fraction"]

    watched = held_back(group, fraction, random)
    has_choice = len(depths) > 1 or (patience and fraction)
    if has_choice and (watched.all() or not watched.any()):
        has_choice = False
        warn(
            f"No rows can be held back from {len(np.unique(group))} group(s) with "
            f"validation_fraction={fraction}, so all {rounds} trees are grown, at depth "
            f"{depths[0]}. Give more groups, or one max_depth and early_stopping_rounds=None."
        )
    if not has_choice:
        return Boosted(problem.train(rows, depths[0], rounds), depths[0], None)
    found = problem.search(rows[~watched], rows[watched], depths, rounds, patience)
    if patience and not settings["refit"]:
        return found
    return found._replace(
        booster=problem.train(rows, found.depth, found.booster.num_boosted_rounds())
    )


def tree_parameters(settings: dict[str, Any]) -> dict[str, Any]:
    """XGBoost's parameters for the `settings` that `boost` takes, but for the depth."""
    parameters = {name: settings[name] for name in _PASSED_ON}
    parameters["seed"] = check_random_state(settings["random_state"]).randint(2**31)
    parameters |= {"nthread": settings["n_jobs"], "max_bin": BINS}
    if settings["monotone_constraints"]:
        parameters["monotone_constraints"] = settings["monotone_constraints"]
    return parameters


def held_back(group: np.ndarray, fraction: float, random: np.random.RandomState) -> np.ndarray:
    """Mark the rows of a random `fraction` of the groups."""
    names = np.unique(group)
    return np.isin(group, random.permutation(names)[: round(len(names) * fraction)])


@dataclass(frozen=True)
class _Problem:
    """One training problem, which can be solved on any of its rows."""

    matrix: np.ndarray
    feature_types: list[str] | None
    objective: Ours | BuiltIn
    parameters: dict[str, Any]
    client: Any = None

    def __post_init__(self) -> None:
        if len(self.matrix) > MAX_ROWS:
            raise LimitError(
                f"Training is limited to {MAX_ROWS:,} rows, got {len(self.matrix):,}. "
                "Fit on a sample of them, and predict for all."
            )

    def train(self, rows: np.ndarray, depth: int, rounds: int) -> xgb.Booster:
        return self._boost(rows, depth, dtrain=self._data(rows), num_boost_round=rounds)[0]

    def search(
        self,
        rows: np.ndarray,
        watched: np.ndarray,
        depths: Sequence[int],
        rounds: int,
        patience: int | None,
    ) -> Boosted:
        """Find the depth with the lowest loss on `watched`, and with `patience` the rounds too."""
        options = {
            "dtrain": self._data(rows),
            "evals": [(self._data(watched, binned=False), "validation")],
            "num_boost_round": rounds,
            "early_stopping_rounds": patience,
        }
        unit = 1.0 if isinstance(self.objective, BuiltIn) else self.objective.loss_unit

        def attempt(depth: int) -> tuple[float, Boosted]:
            booster, history = self._boost(rows, depth, **options)
            (losses,) = history["validation"].values()
            kept = booster.best_iteration + 1 if patience else rounds
            return losses[kept - 1], Boosted(booster[:kept], depth, losses[kept - 1] * unit)

        return min(map(attempt, depths), key=lambda scored: scored[0])[1]

    def _boost(self, rows: np.ndarray, depth: int, **options: Any) -> tuple[xgb.Booster, dict]:
        """The trees, and the loss on the watched rows after each of them."""
        parameters = self.parameters | {"max_depth": depth}
        if isinstance(self.objective, BuiltIn):
            parameters |= self.objective.parameters
        else:
            parameters["base_score"] = self.objective.start(rows)
            parameters["disable_default_eval_metric"] = True
            options["obj"] = partial(_derivatives, self.objective)
            options["custom_metric"] = partial(_metric, self.objective)
        if self.client is None:
            log: dict = {}
            return xgb.train(parameters, verbose_eval=False, evals_result=log, **options), log
        train = import_extra("xgboost.dask", "dask").train
        trained = train(self.client, parameters, verbose_eval=False, **options)
        return trained["booster"], trained["history"]

    def _data(self, rows: np.ndarray, *, binned: bool = True) -> Any:
        """Trees grow faster on binned rows, but predict many times faster on plain ones."""
        data = self.matrix if len(rows) == len(self.matrix) else self.matrix[rows]
        arrays = {"data": data, "label": rows.astype(np.float32)}
        if isinstance(self.objective, BuiltIn):
            arrays |= {"label": self.objective.label[rows], "weight": self.objective.weight[rows]}
        options: dict[str, Any] = {"feature_types": self.feature_types, "enable_categorical": True}
        kind = "DMatrix"
        if binned:
            kind, options["max_bin"] = "QuantileDMatrix", BINS
        if self.client is None:
            return getattr(xgb, kind)(**arrays, nthread=self.parameters.get("nthread"), **options)
        workers = sorted(self.client.nthreads())
        if not workers:
            raise GeopossError("The Dask cluster has no workers. Start some, and run again.")
        spread = {name: scattered(self.client, array, workers) for name, array in arrays.items()}
        build = getattr(import_extra("xgboost.dask", "dask"), f"Dask{kind}")
        return build(self.client, **spread, **options)


def _derivatives(
    objective: Ours, prediction: np.ndarray, data: xgb.DMatrix
) -> tuple[np.ndarray, np.ndarray]:
    # Scaled to a Hessian of 1, as XGBoost's squared error is, so its settings mean the same.
    rows, weight, memo = _kept_with(data, objective)
    return weight * objective.step(prediction, rows, memo), weight


def _metric(objective: Ours, prediction: np.ndarray, data: xgb.DMatrix) -> tuple[str, float]:
    # XGBoost keeps six decimals of this, so it must not be in the units of very small labels.
    rows, _, memo = _kept_with(data, objective)
    return "possibilistic-loss", objective.loss(prediction, rows, memo) / objective.loss_unit


def _kept_with(data: xgb.DMatrix, objective: Ours) -> tuple[np.ndarray, np.ndarray, Memo]:
    """What every round needs. It stays on the data, since each Dask worker has other rows."""
    if not hasattr(data, "geoposs_rows"):
        rows = data.get_label().astype(np.intp)
        data.geoposs_rows = rows, objective.weight[rows], {}
    return data.geoposs_rows
