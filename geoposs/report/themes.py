"""The maps that can be made of streets, with one legend each for QGIS, figures and pages."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from geoposs.metrics import FAMILIES
from geoposs.report.legends import (
    CATEGORY_COLOURS,
    FAINT,
    GREY,
    INK,
    SIGNED_RAMP,
    UNCERTAINTY_RAMP,
    VALUE_RAMP,
    Theme,
    blank,
    categorical,
    commonest,
    graduated,
    has_numbers,
    masked,
    signed,
    signed_labels,
    spread,
    unfronted,
)
from geoposs.report.wording import (
    UNSAID,
    Caption,
    capitalised,
    column_label,
    metric_labels,
    money_name,
    range_name,
    target_name,
)

_CLUSTERS = {
    "high among high": ("Area dearer than predicted", SIGNED_RAMP[-1]),
    "high among low": ("Dearer than predicted, alone", SIGNED_RAMP[-3]),
    "low among high": ("Cheaper than predicted, alone", SIGNED_RAMP[2]),
    "low among low": ("Area cheaper than predicted", SIGNED_RAMP[0]),
    "not significant": ("No cluster", GREY),
}
_MONEY = ("value_money", "lower_money", "upper_money")
_LOCATION = "location"


def street_themes(streets: pd.DataFrame, caption: Caption = UNSAID) -> list[Theme]:
    """Every map that the columns allow, the main one first."""
    optional = (
        uncertainty_theme(streets, caption=caption),
        change_theme(streets, caption),
        reason_theme(streets) or driver_theme(streets),
        support_theme(streets),
        cluster_theme(streets),
    )
    plain = Theme("streets", "Street segments", (), ["Segment"], [INK])
    return [value_theme(streets, caption) or plain, *filter(None, optional)]


def value_theme(streets: pd.DataFrame, caption: Caption = UNSAID) -> Theme | None:
    """The best that is known of each street's value, at any stage of the work."""
    # At an early stage a column named "value" may be the user's own.
    if not {"predicted", "n_sales", "upper_money"} & set(streets.columns):
        return None
    if has_numbers(streets, "value_money"):
        title = caption.priced(money_name(streets))
        theme = blank("value", title, "value_money", note=caption.subject(streets))
        return graduated(theme, streets, VALUE_RAMP, ("", caption.unit))
    titles = {
        "value": f"{target_name(streets)} price class",
        "predicted": "Predicted price class",
        "median": "Median price class of the sales",
    }
    column = next((name for name in titles if has_numbers(streets, name)), None)
    if column is None:
        return None
    return graduated(blank("value", titles[column], column), streets, VALUE_RAMP)


def uncertainty_theme(
    streets: pd.DataFrame, steps: int = 5, caption: Caption = UNSAID
) -> Theme | None:
    """In money, half the range over the value, as the summary gives it. Otherwise in classes."""
    ramp, name = spread(UNCERTAINTY_RAMP, steps), range_name(streets)
    if has_numbers(streets, *_MONEY):
        title = f"How far the {name} reaches to each side of the value"
        formula = "50.0 * (upper_money - lower_money) / value_money"
        theme = blank("uncertainty", title, *_MONEY, formula=formula, note=caption.subject(streets))
        return graduated(theme, streets, ramp, ("±", "%"))
    if not has_numbers(streets, "upper", "lower"):
        return None
    title = f"Width of the {name}, in price classes"
    theme = blank("uncertainty", title, "upper", "lower", formula="upper - lower")
    return graduated(theme, streets, ramp, ("", " classes"))


def change_theme(streets: pd.DataFrame, caption: Caption = UNSAID) -> Theme | None:
    if "leading_reason" not in streets or not has_numbers(streets, "yearly_change"):
        return None
    note = "Over the last year of sales" + (caption.date and f", up to {caption.date}")
    return signed(blank("change", "Change in value", "yearly_change", note=note), streets, "%")


def reason_theme(streets: pd.DataFrame) -> Theme | None:
    if "leading_reason" not in streets:
        return None
    reasons = streets["leading_reason"][~unfronted(streets)]
    found = commonest(reasons[reasons != _LOCATION])
    entries = {name: (capitalised(name), colour) for name, colour in found.items()}
    entries[_LOCATION] = ("Location", GREY)
    note = "" if found else "No driver that passed its test outweighs location anywhere"
    theme = blank("drivers", "Leading reason for each street's value", "leading_reason", note=note)
    return masked(categorical(theme, entries, "Another driver"), streets)


def driver_theme(streets: pd.DataFrame) -> Theme | None:
    if "driver_effect" not in streets or "driver" not in streets:
        return None
    if not (found := commonest(streets["driver"])):
        return None
    labels = [*metric_labels(found).values(), "Another metric"]
    colours = [*CATEGORY_COLOURS[: len(found)], GREY]
    theme = Theme("drivers", "Main driver", ("driver",), labels, colours, categories=[*found])
    return masked(theme, streets)


def support_theme(streets: pd.DataFrame) -> Theme | None:
    if "leading_reason" not in streets or not has_numbers(streets, "own_sales"):
        return None
    labels = ["No sale", "1 or 2 sales", "3 to 9 sales", "10 to 29 sales", "30 or more", "Unknown"]
    bounds = [-1.0, 0.0, 2.0, 9.0, 29.0, max(30.0, float(streets["own_sales"].max()))]
    colours = [GREY, *spread(UNCERTAINTY_RAMP, 4), FAINT]
    theme = Theme("support", "Sales on the segment itself", ("own_sales",), labels, colours, bounds)
    return masked(theme, streets)


def cluster_theme(streets: pd.DataFrame) -> Theme | None:
    if "cluster_p" not in streets or "cluster" not in streets:
        return None
    theme = blank("clusters", "Clusters of residuals", "cluster")
    return masked(categorical(theme, _CLUSTERS, "Not tested"), streets)


def mix_theme(deciles: pd.DataFrame) -> Theme | None:
    """Possibility and necessity on one scale: the second leaves 0 only once the first is 1."""
    fields = ("mixed_possibility", "mixed_necessity")
    if not has_numbers(deciles, *fields):
        return None
    theme = Theme(
        "mix",
        "Where cheap and dear homes mix",
        fields,
        ["Surely not mixed", "Possibly mixed", "Probably mixed", "Surely mixed", "Unknown"],
        [UNCERTAINTY_RAMP[1], GREY, VALUE_RAMP[1], VALUE_RAMP[4], FAINT],
        [-1.0, 0.1, 1.5, 1.9, 3.0],
        formula=" + ".join(fields),
        note="A tenth of the street's sales in the market's cheapest quarter, "
        "and a tenth in its dearest",
    )
    return masked(theme, deciles)


def effect_theme(effects: pd.DataFrame, column: str, title: str) -> Theme:
    """SHAP values, on a scale that is the same to both sides of zero."""
    size = effects[column].abs()
    step = float(f"{max(size.quantile(0.98), size.max() / 10, 0.01) / 3.5:.1g}")
    breaks = [step * multiple for multiple in (-2.5, -1.5, -0.5, 0.5, 1.5, 2.5)]
    far = float(size.max()) + 3 * step
    labels = [*signed_labels(breaks, ""), "Unknown"]
    theme = Theme("effect", title, (column,), labels, [*SIGNED_RAMP, FAINT], [-far, *breaks, far])
    return masked(theme, effects)


def sales_theme(classes: int) -> Theme:
    groups = np.array_split(np.arange(1, classes + 1), min(classes, 5))
    labels = [f"Class {g[0]}" + (f" to {g[-1]}" if len(g) > 1 else "") for g in groups]
    labels[0] += " (cheapest)"
    labels[-1] += " (dearest)"
    colours = [*spread(VALUE_RAMP, len(groups)), GREY]
    bounds = [0.5, *(float(group[-1]) + 0.5 for group in groups)]
    title = "Price class of each sale"
    return Theme("sales", title, ("price_class",), [*labels, "Not ranked"], colours, bounds)


def column_theme(frame: pd.DataFrame, column: Any, caption: Caption = UNSAID) -> Theme:
    """A legend for any column. Numbers other than metrics may be prices, and so are masked."""
    for theme in street_themes(frame, caption):
        if theme.fields == (column,):
            return theme
    theme = blank("column", column_label(frame, column, caption), column)
    if frame[column].dtype.kind not in "iuf":
        entries = {name: (name, colour) for name, colour in commonest(frame[column]).items()}
        theme = categorical(theme, entries, "Other, or unknown")
        return masked(theme, frame) if column == "driver" else theme
    if str(column).startswith(tuple(f"{family}_" for family in FAMILIES)):
        return graduated(theme, frame, UNCERTAINTY_RAMP, mask=False)
    if column in _MONEY:
        theme = replace(theme, note=caption.subject(frame))
        return graduated(theme, frame, VALUE_RAMP, ("", caption.unit))
    if column in ("residual", "driver_effect"):
        return signed(theme, frame, "")
    return graduated(theme, frame, VALUE_RAMP)
