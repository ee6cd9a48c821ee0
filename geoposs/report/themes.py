"""The maps that can be made of streets, with one legend each for QGIS, figures and pages."""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import pandas as pd

from geoposs.report.wording import market, metric_labels, number, range_name, target_name
from geoposs.streets.columns import meaning_of

# Both ramps darken steadily, so their order survives colour blindness and grey print.
VALUE_RAMP = ["#f6c945", "#f79b3e", "#ea6c51", "#c9446f", "#972b8c", "#5c1d96", "#1d1160"]
UNCERTAINTY_RAMP = ["#a5dbb7", "#5fbfb8", "#3295b7", "#2663a0", "#1c2f6b"]
# Cheaper is blue and dearer is red, wherever something has a sign.
SIGNED_RAMP = ["#1b5a9e", "#4f97c7", "#a3cae2", "#d6d3ce", "#f2b396", "#d9694f", "#a81c2e"]
# Okabe and Ito's palette, less its yellow and black.
CATEGORY_COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"]
GREY, FAINT, INK = "#b4b1ac", "#dedbd6", "#23212b"

_CLUSTERS = {
    "high among high": ("Area dearer than predicted", SIGNED_RAMP[-1]),
    "high among low": ("Dearer than predicted, alone", SIGNED_RAMP[-3]),
    "low among high": ("Cheaper than predicted, alone", SIGNED_RAMP[2]),
    "low among low": ("Area cheaper than predicted", SIGNED_RAMP[0]),
    "not significant": ("No cluster", GREY),
}


@dataclass(frozen=True)
class Theme:
    """A legend for one column, or for the first of two columns less the second.

    Its entries are the ranges between `bounds`, each with its upper end, or else `categories`.
    One last entry takes every other row.
    """

    name: str
    title: str
    fields: tuple[str, ...]
    labels: list[str]
    colours: list[str]
    bounds: list[float] = field(default_factory=list)
    categories: list[str] = field(default_factory=list)

    @property
    def quiet(self) -> list[bool]:
        """Which entries are background, to draw thin and beneath the others."""
        return [colour in (GREY, FAINT) for colour in self.colours]

    def entries(self, frame: pd.DataFrame) -> np.ndarray:
        """Each row's place in the legend."""
        other = len(self.labels) - 1
        if self.bounds:
            values = _numbers(frame, self.fields)
            return np.where(np.isfinite(values), np.searchsorted(self.bounds[1:-1], values), other)
        if not self.categories:
            return np.full(len(frame), other)
        found = pd.Index(self.categories).get_indexer(frame[self.fields[0]].astype(object))
        return np.where(found < 0, other, found)


def street_themes(streets: pd.DataFrame) -> list[Theme]:
    """Every map that the columns allow, the main one first."""
    optional = (uncertainty_theme(streets), driver_theme(streets), cluster_theme(streets))
    main = value_theme(streets) or Theme("streets", "Street segments", (), ["Segment"], [INK])
    return [main, *filter(None, optional)]


def value_theme(streets: pd.DataFrame) -> Theme | None:
    """The best that is known of each street's value, at any stage of the work."""
    titles = {
        "value_money": f"{target_name(streets)} {market(meaning_of(streets))}",
        "value": f"{target_name(streets)} price class",
        "predicted": "Predicted price class",
        "median": "Median price class of the sales",
    }
    # At an early stage a column named "value" may be the user's own.
    staged = "predicted" in streets or "n_sales" in streets
    column = next((name for name in titles if staged and _has_numbers(streets, name)), None)
    if column is None:
        return None
    return _graduated("value", titles[column], streets, (column,), VALUE_RAMP)


def uncertainty_theme(streets: pd.DataFrame, steps: int = 5) -> Theme | None:
    if not (_has_numbers(streets, "upper") and _has_numbers(streets, "lower")):
        return None
    title = f"Width of the {range_name(streets)}, in price classes"
    ramp = _spread(UNCERTAINTY_RAMP, steps)
    return _graduated("uncertainty", title, streets, ("upper", "lower"), ramp, " classes")


def driver_theme(streets: pd.DataFrame) -> Theme | None:
    if "driver_effect" not in streets or "driver" not in streets:
        return None
    commonest = list(streets["driver"].value_counts().index[: len(CATEGORY_COLOURS)])
    if not commonest:
        return None
    labels = [*metric_labels(commonest).values(), "Another metric"]
    colours = [*CATEGORY_COLOURS[: len(commonest)], GREY]
    return Theme("drivers", "Main driver", ("driver",), labels, colours, categories=commonest)


def cluster_theme(streets: pd.DataFrame) -> Theme | None:
    if "cluster_p" not in streets or "cluster" not in streets:
        return None
    labels, colours = zip(*_CLUSTERS.values(), ("Not tested", FAINT), strict=True)
    title = "Clusters of residuals"
    return Theme("clusters", title, ("cluster",), [*labels], [*colours], categories=[*_CLUSTERS])


def effect_theme(effects: pd.DataFrame, column: str, title: str) -> Theme:
    """SHAP values, on a scale that is the same to both sides of zero."""
    size = effects[column].abs()
    step = float(f"{max(size.quantile(0.98), size.max() / 10, 0.01) / 3.5:.1g}")
    breaks = [step * multiple for multiple in (-2.5, -1.5, -0.5, 0.5, 1.5, 2.5)]
    far = float(size.max()) + 3 * step
    labels = [*_range_labels(breaks, ""), "Unknown"]
    return Theme("effect", title, (column,), labels, [*SIGNED_RAMP, FAINT], [-far, *breaks, far])


def sales_theme(classes: int) -> Theme:
    groups = np.array_split(np.arange(1, classes + 1), min(classes, 5))
    labels = [f"Class {g[0]}" + (f" to {g[-1]}" if len(g) > 1 else "") for g in groups]
    labels[0] += " (cheapest)"
    labels[-1] += " (dearest)"
    colours = [*_spread(VALUE_RAMP, len(groups)), GREY]
    bounds = [0.5, *(float(group[-1]) + 0.5 for group in groups)]
    return Theme("sales", "Price class", ("price_class",), [*labels, "Not ranked"], colours, bounds)


def _graduated(
    name: str,
    title: str,
    frame: pd.DataFrame,
    fields: tuple[str, ...],
    ramp: list[str],
    unit: str = "",
) -> Theme:
    """Ranges that hold about as many rows each, with round numbers between them."""
    values = _numbers(frame, fields)
    values = values[np.isfinite(values)]
    low, high = float(values.min()), float(values.max())
    quantiles = np.unique(np.quantile(values, np.linspace(0, 1, len(ramp) + 1)[1:-1]))
    for digits in (2, 3):
        breaks = sorted({float(f"{quantile:.{digits}g}") for quantile in quantiles})
        if len(breaks) == len(quantiles):
            break
    breaks = [value for value in breaks if low <= value < high]
    labels = _range_labels(breaks, unit) if breaks else [f"{number(high)}{unit}"]
    bounds = [float(np.floor(low)) - 1, *breaks, float(np.ceil(high)) + 1]
    colours = [*_spread(ramp, len(labels)), FAINT]
    return Theme(name, title, fields, [*labels, "Unknown"], colours, bounds)


def _range_labels(breaks: list[float], unit: str) -> list[str]:
    between = [f"{number(low)} to {number(high)}{unit}" for low, high in pairwise(breaks)]
    return [f"Up to {number(breaks[0])}{unit}", *between, f"Over {number(breaks[-1])}{unit}"]


def _spread(ramp: list[str], count: int) -> list[str]:
    return [ramp[round(position)] for position in np.linspace(0, len(ramp) - 1, count)]


def _numbers(frame: pd.DataFrame, fields: tuple[str, ...]) -> np.ndarray:
    first, *less = (frame[name].to_numpy(float, na_value=np.nan) for name in fields)
    return first - sum(less)


def _has_numbers(frame: pd.DataFrame, name: str) -> bool:
    is_numeric = name in frame and pd.api.types.is_numeric_dtype(frame[name])
    return is_numeric and bool(np.isfinite(_numbers(frame, (name,))).any())
