"""The SHAP importance of each metric, beside what it gets when the whole map is turned."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.base import clone

from geoposs.learning.explanation import contributions
from geoposs.learning.labels import Labels
from geoposs.learning.regressor import PossibilisticRegressor
from geoposs.learning.threads import side_by_side
from geoposs.steps.partition.placebos import SHAP_PLACEBOS, turned


def importance_beside_placebos(
    regressor: PossibilisticRegressor,
    metrics: pd.DataFrame,
    xy: np.ndarray,
    rows: np.ndarray,
    labels: Labels,
    level: float,
) -> pd.DataFrame:
    """Train the `regressor` on the `labels` of some `rows`, with the real and each turned map.

    Importance is the mean absolute SHAP value over those rows. A metric is ``beyond_placebo`` if
    its importance is above that in every placebo, which one idle metric in twenty is by chance.
    """

    def importance(source: np.ndarray) -> np.ndarray:
        features = metrics.iloc[source]
        fitted = clone(regressor).fit(features, *labels)
        return contributions(fitted, features).values.abs().mean().to_numpy(float)

    jobs = [partial(importance, each) for each in (rows, *turned(xy, rows, SHAP_PLACEBOS))]
    found = np.array(side_by_side(jobs, len(rows)))
    tail = (1 - level) / 2
    low, high = np.quantile(found[1:], [tail, 1 - tail], axis=0, method="weibull")
    columns = {
        "shap": found[0],
        "placebo": found[1:].mean(axis=0),
        "placebo_low": low,
        "placebo_high": high,
        "beyond_placebo": found[0] > found[1:].max(axis=0),
    }
    table = pd.DataFrame(columns, pd.Index(metrics.columns, name="metric"))
    return table.sort_values("shap", ascending=False, kind="stable")
