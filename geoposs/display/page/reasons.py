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
            # A group is given the measure that has its mean effect. A plain mean could lie on
            # the other side of the city's, and then the reason would read backwards.
            order = np.argsort(effect)[: values.notna().sum()]
            mean = places.means(effect)[len(streets) :]
            groups = np.where(
                np.isnan(mean), np.nan, np.interp(mean, effect[order], measure[order])
            )
            # What is left of a zero after sums would otherwise show as 0.00000000000000000011.
            reason["measure"] = coarse(places.shown(np.append(measure, groups).round(9)))
        found.append(reason)
    return found
