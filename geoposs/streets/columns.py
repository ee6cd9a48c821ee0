"""The columns that each step adds: which are ours, and which go stale."""

from collections.abc import Hashable, Iterable
from itertools import count, takewhile
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.errors import InputError, warn


class Step(NamedTuple):
    """A frame that has the `witness` column has been through the step, so `columns` are ours."""

    witness: str
    columns: str
    outdates: str = ""


STEPS = {
    "attach": Step("own_01", "n_sales median zone_sales", "predict clusters value"),
    "predict": Step(
        "unfamiliar_metric", "predicted residual held_out unfamiliar unfamiliar_metric", "clusters"
    ),
    "clusters": Step("cluster_p", "cluster cluster_p"),
    "value": Step(
        "upper_money", "value_money lower_money upper_money own_sales yearly_change leading_reason"
    ),
}


def with_results(streets: gpd.GeoDataFrame, step: str, columns: dict[str, Any]) -> gpd.GeoDataFrame:
    """Add a step's columns, in place of its earlier ones and of all that rested on them."""
    kept = without_results(streets, step)
    reserved = [*STEPS[step].columns.split(), *columns]
    if step == "attach":  # a user's column with the next class's name would be read as ours
        classes = sum(name.startswith("own_") for name in columns)
        reserved += [class_names(prefix, classes + 1)[-1] for prefix in ("pi", "own")]
    return with_columns(moved_aside(kept, reserved, "streets"), columns)


def without_results(streets: gpd.GeoDataFrame, step: str) -> gpd.GeoDataFrame:
    """Drop what `step`, and every step that rests on it, has added."""
    steps = [step, *STEPS[step].outdates.split()]
    kept = streets.drop(columns=our_columns(streets, steps))
    kept.attrs = {name: noted for name, noted in streets.attrs.items() if name not in steps}
    return kept


def our_columns(streets: pd.DataFrame, steps: Iterable[str] = STEPS) -> list[str]:
    ours = []
    for step in steps:
        if STEPS[step].witness in streets:
            ours += [name for name in STEPS[step].columns.split() if name in streets]
        if step == "attach":
            ours += class_columns(streets, "pi") + class_columns(streets, "own")
    return ours


def moved_aside(frame: gpd.GeoDataFrame, names: Iterable[str], layer: str) -> gpd.GeoDataFrame:
    """Rename, with a warning, the user's columns that bear any of `names`."""
    renamed: dict[Hashable, str] = {}
    for name in dict.fromkeys(name for name in names if name in frame.columns):
        candidates = (f"user_{name}{f'_{n}' * (n > 1)}" for n in count(1))
        renamed[name] = next(new for new in candidates if new not in frame.columns)
    if not renamed:
        return frame
    moves = ", ".join(f"'{old}' is now '{new}'" for old, new in renamed.items())
    warn(f"The {layer} have columns with names that geoposs uses, so {moves}.")
    return frame.rename(columns=renamed)


def with_columns(streets: gpd.GeoDataFrame, columns: dict[str, Any]) -> gpd.GeoDataFrame:
    """Like `assign`, for many columns at once, and keeping `attrs`."""
    kept = streets.drop(columns=list(columns), errors="ignore")
    result = pd.concat([kept, pd.DataFrame(columns, index=streets.index)], axis=1)
    result.attrs = kept.attrs
    return result


def class_names(prefix: str, classes: int) -> list[str]:
    return [f"{prefix}_{number:02d}" for number in range(1, classes + 1)]


def class_columns(streets: pd.DataFrame, prefix: str) -> list[str]:
    """The unbroken run of columns ``prefix_01``, ``prefix_02``..."""
    return list(takewhile(streets.columns.__contains__, (f"{prefix}_{n:02d}" for n in count(1))))


def class_table(streets: pd.DataFrame, prefix: str) -> np.ndarray:
    """The ``pi`` or ``own`` columns as an array with one column per class."""
    names = class_columns(streets, prefix)
    if len(names) < 2 or {f"{prefix}_{len(names) + gap:02d}" for gap in (2, 3)} <= set(streets):
        raise InputError(
            f"The streets lack a full set of {prefix}_01, {prefix}_02... columns. "
            "Call streets.poss.attach(sales) first."
        )
    return streets[names].to_numpy()
