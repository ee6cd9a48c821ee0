"""Telling when a model is asked about something unlike what it learned from."""

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from geoposs.learning.regressor import PossibilisticRegressor

# Only the features that together do this share of the model's work are watched.
_SHARE_OF_GAIN = 0.8


class Seen(NamedTuple):
    """What training showed of one feature."""

    feature: str
    low: float
    high: float
    missing: bool


def what_was_seen(regressor: "PossibilisticRegressor", frame: pd.DataFrame) -> list[Seen]:
    """The training ranges of the features that the model leans on, the main one first."""
    names = regressor.encoding_.names
    if regressor.estimator is None:
        gain = pd.Series(regressor.booster_.get_score(importance_type="total_gain"), dtype=float)
        gain = gain.sort_values(ascending=False)
        needed = gain.index[gain.cumsum() - gain < _SHARE_OF_GAIN * gain.sum()]
        positions = [int(name.removeprefix("f")) for name in needed]
    else:
        positions = list(range(len(names)))
    watched = replace(regressor.encoding_, names=[names[position] for position in positions])
    return [
        Seen(name, float(column.min()), float(column.max()), bool(column.hasnans))
        for name, (_, column) in zip(
            watched.names, pd.DataFrame(watched.matrix(frame)).items(), strict=True
        )
    ]


def first_unfamiliar(
    regressor: "PossibilisticRegressor", seen: list[Seen], frame: pd.DataFrame
) -> np.ndarray:
    """Name each row's main feature that is outside what was seen; None where there is none."""
    names = [each.feature for each in seen]
    matrix = replace(regressor.encoding_, names=names).matrix(frame)
    culprit = np.full(len(frame), None)
    for feature, low, high, missing in reversed(seen):
        values = matrix[:, names.index(feature)]
        culprit[(values < low) | (values > high) | (np.isnan(values) & (not missing))] = feature
    return culprit
