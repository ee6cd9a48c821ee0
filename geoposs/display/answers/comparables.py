"""The answer of `comparables`."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from geoposs.data_schemas.sales import KIND, ORDINARY
from geoposs.display.answers.question import Question
from geoposs.display.legends import VALUE_RAMP, Legend, blank, graduated, with_sign
from geoposs.display.wording import Caption, capitalised, number, signed_percent
from geoposs.language import formatted, say
from geoposs.sales.identifiers import addresses_of, parcel_column, texts_of, unit_column
from geoposs.valuation.questions.comparables import FOR


def grid_in_words(
    sales: pd.DataFrame, home: Mapping[str, Any], caption: Caption, *, is_guessed: bool = False
) -> pd.DataFrame:
    """One home's grid as an appraiser lays it out, with a column for each sale.

    An adjustment that no sale needs has no row, and nor has the kind of sale if all are ordinary.
    `is_guessed` says that the home's own sale may be that of a like flat.
    """
    naming, places = caption.naming, 3 - len(f"{sales['adjusted'].median():.0f}")
    adjustments = [name for name in sales if name.startswith(FOR) and sales[name].any()]
    stated = [name for name in home if name in sales]
    if KIND in stated and {home[KIND], *sales[KIND]} == {ORDINARY}:
        stated.remove(KIND)

    def traits(row: Any) -> dict[str, str]:
        words = {name: naming.area if name == "area" else naming.kind for name in stated}
        return {
            f"{capitalised(naming.trait(name))} ": "" if pd.isna(row[name]) else write(row[name])
            for name, write in words.items()
        }

    def column(sale: pd.Series) -> dict[str, str]:
        # The running total is rounded, not each step, so that the figures shown add up.
        joints = pd.concat([pd.Series([0.0]), sale[adjustments].astype(float)]).cumsum()
        joints = joints.round(places + 1)
        sold = f"{sale['date']:%Y-%m-%d}" if pd.notna(sale.get("date")) else sale.get("year", "")
        return {
            say("Sold"): str(sold),
            say("Distance"): ""
            if pd.isna(sale["distance"])
            else f"{formatted(sale['distance'], ',.0f')} m",
            **traits(sale),
            say("Price"): number(sale["price"], 9),
            **{
                say("For {trait}", trait=naming.trait(str(name).removeprefix(FOR))): with_sign(
                    step, 9
                )
                for name, step in joints.diff()[1:].items()
            },
            say("Adjusted price"): number(sale["price"] + joints.iloc[-1], 9),
            say("Net adjustment"): signed_percent(sale["net"]),
            say("Gross adjustment"): formatted(sale["gross"] / 100, ".1%"),
            say("Weight"): "" if sale["own"] else formatted(sale["weight"], ".0%"),
        }

    labels = zip(texts_of(sales, "sale_id"), sales.index.get_level_values("sale"), strict=True)
    known = {
        say("Sale"): [name or str(label) for name, label in labels],
        say("Address"): addresses_of(sales),
        say("Unit"): texts_of(sales, unit_column(sales)),
        say("Parcel"): texts_of(sales, parcel_column(sales)),
    }
    rows = pd.DataFrame([column(sale) for _, sale in pd.DataFrame(sales).iterrows()])
    rows = pd.DataFrame({name: cells for name, cells in known.items() if any(cells)}).join(rows)
    its_own = say("Perhaps its own") if is_guessed else say("Its own sale")
    names = [
        its_own if own else say("Sale {number}", number=at)
        for at, own in enumerate(sales["own"], 1)
    ]
    table = rows.set_axis(names).T
    table.insert(0, say("This home"), pd.Series(traits(home), dtype=object))
    return table.fillna("")


def reconciliation(sales: pd.DataFrame, value: float, caption: Caption) -> str:
    """How far one home's adjusted prices scatter, and how their mean compares with its value."""
    adjusted, weight = sales.loc[~sales["own"], ["adjusted", "weight"]].to_numpy(float).T
    if not len(adjusted):
        return say("No other sale lies within the limits.")
    mean = adjusted @ weight
    gap, scatter = mean / value - 1, weight @ abs(adjusted / mean - 1)
    spread = say(
        "The adjusted prices run from {least} to {most}, and on average they lie {scatter:.0%} "
        "from their weighted mean.",
        least=number(adjusted.min()),
        most=number(adjusted.max()),
        scatter=scatter,
    )
    figures = {"mean": number(mean) + caption.unit, "gap": abs(gap)}
    level = (
        say("The mean of {mean} is {gap:.1%} above the value.", **figures)
        if gap >= 0
        else say("The mean of {mean} is {gap:.1%} below the value.", **figures)
    )
    return f"{spread} {level}" if len(adjusted) > 1 else level


def _legend(answer: pd.DataFrame, caption: Caption, column: Any) -> Legend | None:
    if column not in (None, "adjusted"):
        return None
    legend = blank("value", caption.priced(say("Each sale, adjusted to its home")), "adjusted")
    return graduated(legend, answer, VALUE_RAMP, ("", caption.unit))


COMPARABLES = Question(columns=("adjusted",), legend=_legend)
