"""What each place has, and what that adds to its value."""

from typing import Any

import numpy as np
import pandas as pd

from geoposs.display.page.packing import coarse
from geoposs.display.page.places import Places
from geoposs.display.wording import spoken_unit
from geoposs.metrics import describe


def reasons(streets: pd.DataFrame, places: Places, effects: pd.DataFrame) -> list[dict[str, Any]]:
    """`effects` has a column for each metric, in log prices.

    A metric that is missing on a street is no reason there.
    """
    found = []
    for name, about in describe(list(effects)).iterrows():
        values = streets.get(name, pd.Series("", streets.index))
        effect = np.where(values.isna(), np.nan, effects[name].to_numpy(float))
        is_share = about["unit"] == "share"
        reason = {
            "theme": about["label"] if about["theme"] == name else about["theme"],
            "label": about["label"],
            "unit": "%" if is_share else spoken_unit(about["unit"]),
            "effect": coarse(places.means(np.nan_to_num(effect))),
        }
        if pd.api.types.is_numeric_dtype(values) and values.notna().any():
            measure = values.to_numpy(float, na_value=np.nan) * (100 if is_share else 1)
            groups = _standing_for(measure, effect, places, len(streets))
            # What is left of a zero after sums would otherwise show as 0.00000000000000000011.
            reason["measure"] = coarse(places.shown(np.append(measure, groups).round(9)))
        found.append(reason)
    return found


def _standing_for(
    measure: np.ndarray, effect: np.ndarray, places: Places, count: int
) -> np.ndarray:
    """For each group, the measure nearest to its mean at which the curve has its mean effect.

    The plain mean could lie on the other side of the city's, and the reason would read backwards.
    """
    known = ~np.isnan(measure + effect)
    ordered, first = np.unique(measure[known], return_index=True)
    some = np.unique(np.linspace(0, len(first) - 1, 400).astype(int))
    x, y = ordered[some], effect[known][first[some]]
    mean, wanted = (places.means(each)[count:, None] for each in (measure, effect))
    if len(x) < 2:
        return mean[:, 0]
    rise = np.diff(y)
    onward = np.where(
        rise == 0, (mean - x[:-1]) / np.diff(x), (wanted - y[:-1]) / np.where(rise, rise, 1)
    ).clip(0, 1)
    crossing, missed = x[:-1] + onward * np.diff(x), np.abs(y[:-1] + onward * rise - wanted)
    best = np.argmin(1e9 * missed.round(9) + np.abs(crossing - mean) / np.ptp(x), axis=1)
    return np.take_along_axis(crossing, best[:, None], axis=1)[:, 0]
