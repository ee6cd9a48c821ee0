"""SHAP values of a fitted regressor, and what they say about its drivers."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from geoposs.errors import GeopossError
from geoposs.learning.regressor import PossibilisticRegressor
from geoposs.learning.treeshap import shap_values

_BACKGROUND_ROWS = 50
# More rows than this would change neither a correlation nor the outcome of a check.
_ENOUGH_ROWS = 5_000


class Contributions(NamedTuple):
    """Per row and feature, the SHAP value. A row's sum plus `baseline` is its prediction."""

    values: pd.DataFrame
    baseline: float


def contributions(
    regressor: PossibilisticRegressor, frame: pd.DataFrame, *, seed: int = 0
) -> Contributions:
    """Explain each row: exactly for XGBoost, by seeded permutations for any other learner."""
    matrix = regressor.encoding_.matrix(frame)
    if regressor.estimator is None:
        values, baseline = shap_values(regressor.booster_, matrix)
        values *= regressor.scale_.width
        baseline = regressor.scale_.centre + regressor.scale_.width * baseline
    else:
        import shap

        background = shap.sample(matrix, _BACKGROUND_ROWS, random_state=seed)
        explainer = shap.PermutationExplainer(regressor.estimator_.predict, background, seed=seed)
        explained = explainer(matrix, max_evals=4 * matrix.shape[1] + 2, silent=True)
        values, baseline = explained.values, float(explained.base_values[0])
    some = _every_so_many(len(frame))
    total, slack = values[some].sum(axis=1, dtype=float) + baseline, 1e-3 * regressor.scale_.width
    if not np.allclose(total, regressor.predict(frame.iloc[some]), 1e-3, slack):
        raise GeopossError(
            "The SHAP values do not add up to the predictions. This is a fault in geoposs or "
            "XGBoost, not in your data: please report it with both versions."
        )
    table = pd.DataFrame(values, frame.index, regressor.encoding_.names, copy=False)
    return Contributions(table, baseline)


def rank_drivers(values: pd.DataFrame, frame: pd.DataFrame) -> pd.DataFrame:
    """Order features by ``effect``, their mean absolute SHAP value.

    ``trend`` is the rank correlation between a feature and its SHAP value: near 1 where more of it
    means dearer, near -1 where cheaper, and 0 for categories and for effects that go both ways.
    """
    every, numeric = (
        _every_so_many(len(values)),
        frame[values.columns].select_dtypes(["number", "bool"]),
    )
    features = pd.DataFrame(numeric).iloc[every].reindex(columns=values.columns)
    trend = _rank_correlations(
        features.to_numpy(float, na_value=np.nan), values.iloc[every].to_numpy(float)
    )
    effect = values.apply(lambda column: column.abs().mean()).astype(float)
    ranked = pd.DataFrame({"effect": effect, "trend": trend}).rename_axis("metric")
    return ranked.sort_values("effect", ascending=False, kind="stable")


def _every_so_many(rows: int) -> slice:
    return slice(None, None, 1 + rows // _ENOUGH_ROWS)


def _rank_correlations(features: np.ndarray, effects: np.ndarray) -> np.ndarray:
    """Spearman's, column by column, where the feature is known. It is 0 if either is constant."""
    ranks = (
        pd.DataFrame(np.where(np.isfinite(features), each, np.nan)).rank()
        for each in (features, effects)
    )
    x, y = ((each - each.mean()).fillna(0).to_numpy() for each in ranks)
    return np.sum(x * y, axis=0) / np.sqrt(np.sum(x**2, axis=0) * np.sum(y**2, axis=0)).clip(1e-300)
