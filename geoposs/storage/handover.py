"""The figures of a `published` valuation, rounded to what their uncertainty warrants.

A file to hand over has no market, whose coefficients are sums of sales that can be solved for one.
"""

from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri

from geoposs.storage.geopackage import Tables
from geoposs.streets.columns import our_columns
from geoposs.valuation.valuation import Valuation

#: Counts are rounded down to a multiple of this, so a smaller one is withheld, and does not follow
#: from a total less its other parts.
FEWEST_SALES = 5
# A step of half a standard error adds at most a hundredth to that error.
_STEP_IN_ERRORS = 0.5
_DIGITS_OF_MONEY, _DIGITS = 3, 2
_LEAST_P = 0.001
_PRICES = ("value", "lower", "upper")
# Of the summary: what was asked for, and the prices of the city as a whole.
_EXACT = ("home", "level", "max_distance", "labels")
_MONEY = ("typical_value", "cheap_value", "dear_value")


def to_hand_over(valuation: Valuation) -> Tables:
    streets = valuation.streets
    streets = streets.drop(columns=our_columns(streets, ["attach", "predict", "clusters"]))
    streets = _with_round_prices(streets, valuation.level, "_money").assign(
        yearly_change=streets["yearly_change"].round(), own_sales=counted(streets["own_sales"])
    )
    parameters = {step: asked for step, asked in valuation.parameters.items() if step != "fit"}
    return Tables(streets, None, None, None, public_summary(valuation.summary), parameters)


def public_answer(answer: pd.DataFrame, level: float) -> pd.DataFrame:
    """Prices and changes go by their ranges. Any other fraction keeps two digits."""
    others = answer.select_dtypes(float).drop(columns=list(_PRICES), errors="ignore")
    found = answer.assign(**{name: significant(cells, _DIGITS) for name, cells in others.items()})
    if set(_PRICES) <= set(answer):
        found = _with_round_prices(found, level)
    if "change_low" in answer:
        error = (answer["change_high"] - answer["change_low"]) / _width(level)
        changes = answer[["change", "change_low", "change_high"]]
        found = found.assign(**{name: warranted(cells, error) for name, cells in changes.items()})
    if "p_value" in answer:
        found["p_value"] = significant(answer["p_value"].clip(lower=_LEAST_P), 1)
    return found.assign(sales=counted(answer["sales"])) if "sales" in answer else found


def public_reasons(reasons: pd.DataFrame, streets: gpd.GeoDataFrame) -> pd.DataFrame:
    """They add up to the values of the rounded `streets`. Location takes up the rounding."""
    typical, value = significant(reasons["typical"], _DIGITS_OF_MONEY), streets["value_money"]
    step = _last_place(typical, _DIGITS_OF_MONEY)
    themes = reasons.drop(columns=["typical", "location", "value"])
    themes = themes.apply(lambda cells: _to_step(cells, step))
    location = _to_step(value - typical - themes.sum(axis=1), step / 100)
    return reasons.assign(**themes, typical=typical, location=location, value=value)


def public_study(study: pd.DataFrame) -> pd.DataFrame:
    """A back-test without its smallest groups, whose median ratio is nearly one sale's."""
    is_all = study.index.get_level_values("by") == "all"
    study = study[is_all | (study["sales"] >= 4 * FEWEST_SALES)]
    errors = {
        name: (study[f"{name}_high"] - study[f"{name}_low"]).fillna(0) / _width(0.9)
        for name in ("median_ratio", "cod")
    }
    errors["coverage"] = np.sqrt(study["coverage"] * (1 - study["coverage"]) / study["sales"])
    figures = {name: warranted(study[name], error) for name, error in errors.items()}
    return study[[]].assign(**figures, sales=counted(study["sales"]))


def public_summary(summary: dict[str, Any]) -> dict[str, Any]:
    """With two digits to a fraction, and without the notes and columns that quote cells."""

    def shortened(figure: Any, digits: int) -> Any:
        if isinstance(figure, dict):
            return {key: shortened(each, digits) for key, each in figure.items()}
        if isinstance(figure, list):
            return [shortened(each, digits) for each in figure]
        return float(significant(figure, digits)) if isinstance(figure, float) else figure

    found = {
        key: each
        if key in _EXACT
        else shortened(each, _DIGITS_OF_MONEY if key in _MONEY else _DIGITS)
        for key, each in summary.items()
        if key != "columns"
    }
    return found | ({"reading": found["reading"] | {"notes": []}} if "reading" in found else {})


def counted(sales: pd.Series) -> pd.Series:
    floor = sales.astype("Int64") // FEWEST_SALES * FEWEST_SALES
    return floor.where(floor > 0)


def warranted(figures: ArrayLike, errors: ArrayLike) -> np.ndarray:
    """Round each figure to the largest of 1, 2, 5, 10... that is at most half its standard error.

    No figure keeps more than three digits. `places.js` rounds in the same way.
    """
    most = np.maximum(
        _STEP_IN_ERRORS * np.asarray(errors, float), _last_place(figures, _DIGITS_OF_MONEY)
    )
    power = _last_place(most, 1)
    return _to_step(figures, power * np.select([most >= 5 * power, most >= 2 * power], [5, 2], 1))


def significant(figures: ArrayLike, digits: int) -> np.ndarray:
    return _to_step(figures, _last_place(figures, digits))


def _with_round_prices(table: pd.DataFrame, level: float, suffix: str = "") -> pd.DataFrame:
    names = [name + suffix for name in _PRICES]
    prices = table[names].to_numpy(float).T
    value, lower, upper = warranted(prices, prices * np.log(prices[2] / prices[1]) / _width(level))
    ordered = value, np.minimum(lower, value), np.maximum(upper, value)
    return table.assign(**dict(zip(names, ordered, strict=True)))


def _width(level: float) -> float:
    """Of a normal range, in standard errors."""
    return 2 * ndtri((1 + level) / 2)


def _last_place(figures: ArrayLike, digits: int) -> np.ndarray:
    size = np.abs(np.asarray(figures, float)).clip(1e-20)
    return 10 ** (np.floor(np.log10(size)) + 1 - digits)


def _to_step(figures: ArrayLike, step: np.ndarray) -> np.ndarray:
    steps = np.round(np.asarray(figures, float) / step)
    # Whole numbers are exact, and steps such as 0.1 are not.
    return np.where(step < 1, steps / np.round(1 / step).clip(1), steps * step)
