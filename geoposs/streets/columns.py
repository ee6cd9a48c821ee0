"""The columns that each step adds: which are ours, which go stale, and what they mean."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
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


_AFTER_PREDICT = "money explain clusters valuation"
STEPS = {
    "attach": Step(
        "own_01",
        "n_sales median ranked_per_area ranked_adjusted ranked_type ranked_within",
        f"predict {_AFTER_PREDICT}",
    ),
    "predict": Step(
        "unfamiliar_metric",
        "predicted residual held_out value lower upper bounds_level target_quantile "
        "unfamiliar unfamiliar_metric",
        _AFTER_PREDICT,
    ),
    "money": Step(
        "upper_money", "value_money lower_money upper_money money_year money_type", "valuation"
    ),
    "explain": Step("driver_effect", "driver driver_effect"),
    "clusters": Step("cluster_p", "cluster cluster_p"),
    "valuation": Step("leading_reason", "own_sales yearly_change leading_reason"),
}


@dataclass(frozen=True)
class Meaning:
    """What the streets' figures stand for. It is kept in columns, which survive a merge."""

    per_area: bool | None
    adjusted: bool
    dwelling_type: str | None
    max_distance: float | None
    level: float | None
    quantile: float
    money_year: int | None
    money_type: str | None


def meaning_of(streets: pd.DataFrame) -> Meaning:
    def stated(column: str, step: str, option: str) -> Any:
        if column not in streets:  # streets of format 1 said it only in their attrs
            return streets.attrs.get(step, {}).get(option)
        values = streets[column].dropna().drop_duplicates().tolist()
        if len(values) > 1:
            raise InputError(
                f"These streets mix results of different kinds: '{column}' is both {values[0]} "
                f"and {values[1]}. Take one kind at a time, or run the steps again on them all."
            )
        return next(iter(values), None)

    year = stated("money_year", "money", "year")
    per_area = stated("ranked_per_area", "attach", "per_area")
    return Meaning(
        per_area=None if per_area is None else bool(per_area),
        adjusted=bool(stated("ranked_adjusted", "attach", "adjust")),
        dwelling_type=stated("ranked_type", "attach", "dwelling_type"),
        max_distance=stated("ranked_within", "attach", "max_distance"),
        level=stated("bounds_level", "predict", "level"),
        quantile=stated("target_quantile", "predict", "quantile") or 0.5,
        money_year=None if year is None else int(year),
        money_type=stated("money_type", "money", "dwelling_type"),
    )


def with_results(streets: gpd.GeoDataFrame, step: str, columns: dict[str, Any]) -> gpd.GeoDataFrame:
    """Add a step's columns, in place of its earlier ones and of all that rested on them."""
    kept = without_results(streets, step)
    reserved = [*STEPS[step].columns.split(), *columns]
    if step == "attach":  # one more would be taken for a further class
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


def label(text: str | None, rows: int) -> pd.Categorical:
    """One text for every row, at a byte each."""
    return pd.Categorical.from_codes(np.full(rows, -(text is None)), [str(text or "")])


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
