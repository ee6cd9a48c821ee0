"""The maps that can be made of streets, with one legend each for QGIS, figures and pages."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from geoposs.display.legends import (
    CATEGORY_COLOURS,
    FAINT,
    GREY,
    INK,
    SIGNED_RAMP,
    UNCERTAINTY_RAMP,
    VALUE_RAMP,
    Legend,
    blank,
    categorical,
    commonest,
    graduated,
    has_numbers,
    in_words,
    masked,
    signed,
    signed_labels,
    spread,
)
from geoposs.display.wording import (
    UNSAID,
    Caption,
    capitalised,
    column_label,
    metric_labels,
)
from geoposs.language import per_cent, phrase, say
from geoposs.metrics import FAMILIES
from geoposs.streets.frontage import is_fronted

_CLUSTERS = {
    "high among high": (phrase("Area dearer than predicted"), SIGNED_RAMP[-1]),
    "high among low": (phrase("Dearer than predicted, alone"), SIGNED_RAMP[-3]),
    "low among high": (phrase("Cheaper than predicted, alone"), SIGNED_RAMP[2]),
    "low among low": (phrase("Area cheaper than predicted"), SIGNED_RAMP[0]),
    "not significant": (phrase("No cluster"), GREY),
}
_MONEY = ("value_money", "lower_money", "upper_money")
_LOCATION = "location"


def street_legends(streets: pd.DataFrame, caption: Caption = UNSAID) -> list[Legend]:
    """Every map that the columns allow, the main one first."""
    optional = (
        uncertainty_legend(streets, caption=caption),
        change_legend(streets, caption),
        reason_legend(streets, caption),
        support_legend(streets),
        cluster_legend(streets),
    )
    plain = Legend("streets", say("Street segments"), (), [say("Segment")], [INK])
    return [value_legend(streets, caption) or plain, *filter(None, optional)]


def value_legend(streets: pd.DataFrame, caption: Caption = UNSAID) -> Legend | None:
    """The best that is known of each street's value, at any stage of the work."""
    # At an early stage a column named "median" may be the user's own.
    if not {"predicted", "n_sales", "upper_money"} & set(streets.columns):
        return None
    if has_numbers(streets, "value_money"):
        title = caption.priced(caption.price)
        legend = blank("value", title, "value_money", note=caption.subject)
        return graduated(legend, streets, VALUE_RAMP, ("", caption.unit))
    titles = {
        "predicted": say("Predicted price class"),
        "median": say("Median price class of the sales"),
    }
    column = next((name for name in titles if has_numbers(streets, name)), None)
    if column is None:
        return None
    return graduated(blank("value", titles[column], column), streets, VALUE_RAMP)


def uncertainty_legend(streets: pd.DataFrame, caption: Caption = UNSAID) -> Legend | None:
    """Half the range over the value, as the summary gives it."""
    if not has_numbers(streets, *_MONEY):
        return None
    title = say("How far the {range} reaches to each side of the value", range=caption.range)
    formula = "50.0 * (upper_money - lower_money) / value_money"
    legend = blank("uncertainty", title, *_MONEY, formula=formula, note=caption.subject)
    return graduated(legend, streets, UNCERTAINTY_RAMP, ("±", per_cent()))


def change_legend(streets: pd.DataFrame, caption: Caption = UNSAID) -> Legend | None:
    if "leading_reason" not in streets or not has_numbers(streets, "yearly_change"):
        return None
    note = say("Over the last year of sales")
    if caption.date:
        note = say("Over the last year of sales, up to {date}", date=caption.date)
    legend = blank("change", say("Change in value"), "yearly_change", note=note)
    return signed(legend, streets, per_cent())


def reason_legend(streets: pd.DataFrame, caption: Caption = UNSAID) -> Legend | None:
    if "leading_reason" not in streets:
        return None
    reasons = streets["leading_reason"][is_fronted(streets)]
    found = commonest(reasons[reasons != _LOCATION])
    entries = {name: (capitalised(caption.theme(name)), colour) for name, colour in found.items()}
    entries[_LOCATION] = (say("Location"), GREY)
    note = "" if found else say("No driver that passed its test outweighs location anywhere")
    legend = blank(
        "drivers", say("Leading reason for each street's value"), "leading_reason", note=note
    )
    return masked(categorical(legend, entries, say("Another driver")), streets)


def importance_legend(streets: pd.DataFrame) -> Legend | None:
    """Of ``metric``, which names the metric that the model leans on most."""
    if not (found := commonest(streets["metric"])):
        return None
    labels = [*metric_labels(found).values(), say("Another metric")]
    colours = [*CATEGORY_COLOURS[: len(found)], GREY]
    title = say("Most important metric")
    return masked(Legend("metric", title, ("metric",), labels, colours, [], [*found]), streets)


def support_legend(streets: pd.DataFrame) -> Legend | None:
    if "leading_reason" not in streets or not has_numbers(streets, "own_sales"):
        return None
    labels = [
        say("No sale"),
        say("1 or 2 sales"),
        say("3 to 9 sales"),
        say("10 to 29 sales"),
        say("30 or more"),
        say("Too few to give"),  # in a file to hand over
    ]
    bounds = [-1.0, 0.0, 2.0, 9.0, 29.0, max(30.0, float(streets["own_sales"].max()))]
    colours = [GREY, *spread(UNCERTAINTY_RAMP, 4), FAINT]
    legend = Legend(
        "support", say("Sales on the segment itself"), ("own_sales",), labels, colours, bounds
    )
    return masked(replace(legend, ramp=UNCERTAINTY_RAMP), streets)


def cluster_legend(streets: pd.DataFrame) -> Legend | None:
    if "cluster_p" not in streets or "cluster" not in streets:
        return None
    legend = blank("clusters", say("Clusters of residuals"), "cluster")
    return masked(categorical(legend, in_words(_CLUSTERS), say("Not tested")), streets)


def mix_legend(deciles: pd.DataFrame) -> Legend | None:
    """Possibility and necessity on one scale: the second leaves 0 only once the first is 1."""
    fields = ("mixed_possibility", "mixed_necessity")
    if not has_numbers(deciles, *fields):
        return None
    legend = Legend(
        "mix",
        say("Where cheap and dear homes mix"),
        fields,
        [
            say("Surely not mixed"),
            say("Possibly mixed"),
            say("Probably mixed"),
            say("Surely mixed"),
            say("Unknown"),
        ],
        [UNCERTAINTY_RAMP[1], GREY, VALUE_RAMP[1], VALUE_RAMP[4], FAINT],
        [-1.0, 0.1, 1.5, 1.9, 3.0],
        formula=" + ".join(fields),
        note=say(
            "A tenth of the street's sales in the market's cheapest quarter, "
            "and a tenth in its dearest"
        ),
    )
    return masked(legend, deciles)


def effect_legend(effects: pd.DataFrame, column: str, title: str) -> Legend:
    """SHAP values, on a scale that is the same to both sides of zero."""
    size = effects[column].abs()
    step = float(f"{max(size.quantile(0.98), size.max() / 10, 0.01) / 3.5:.1g}")
    breaks = [step * multiple for multiple in (-2.5, -1.5, -0.5, 0.5, 1.5, 2.5)]
    far = float(size.max()) + 3 * step
    labels = [*signed_labels(breaks, ""), say("Unknown")]
    legend = Legend("effect", title, (column,), labels, [*SIGNED_RAMP, FAINT], [-far, *breaks, far])
    return masked(legend, effects)


def sales_legend(classes: int) -> Legend:
    groups = np.array_split(np.arange(1, classes + 1), min(classes, 5))
    labels = [
        say("Class {first} to {last}", first=g[0], last=g[-1])
        if len(g) > 1
        else say("Class {first}", first=g[0])
        for g in groups
    ]
    labels[0] = say("{classes} (cheapest)", classes=labels[0])
    labels[-1] = say("{classes} (dearest)", classes=labels[-1])
    colours = [*spread(VALUE_RAMP, len(groups)), GREY]
    bounds = [0.5, *(float(group[-1]) + 0.5 for group in groups)]
    title = say("Price class of each sale")
    return Legend("sales", title, ("price_class",), [*labels, say("Not ranked")], colours, bounds)


def column_legend(frame: pd.DataFrame, column: Any, caption: Caption = UNSAID) -> Legend:
    """A legend for any column. Numbers other than metrics may be prices, and so are masked."""
    for legend in street_legends(frame, caption):
        if legend.fields == (column,):
            return legend
    legend = blank("column", column_label(column, caption), column)
    if frame[column].dtype.kind not in "iuf":
        entries = {name: (name, colour) for name, colour in commonest(frame[column]).items()}
        return categorical(legend, entries, say("Other, or unknown"))
    if str(column).startswith(tuple(f"{family}_" for family in FAMILIES)):
        return graduated(legend, frame, UNCERTAINTY_RAMP, mask=False)
    if column in _MONEY:
        legend = replace(legend, note=caption.subject)
        return graduated(legend, frame, VALUE_RAMP, ("", caption.unit))
    if column == "residual":
        return signed(legend, frame, "")
    return graduated(legend, frame, VALUE_RAMP)
