"""The answer of `comparables`."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from geoposs.display.answers.question import Question
from geoposs.display.legends import VALUE_RAMP, Legend, blank, graduated, with_sign
from geoposs.display.wording import Caption, capitalised, number
from geoposs.valuation.questions.comparables import FOR


def grid_in_words(sales: pd.DataFrame, home: Mapping[str, Any], caption: Caption) -> pd.DataFrame:
    """One home's grid as an appraiser lays it out, with a column for each sale."""
    naming, places = caption.naming, 3 - len(f"{sales['adjusted'].median():.0f}")

    def trait(name: str, value: Any) -> str:
        return "" if pd.isna(value) else (naming.area if name == "area" else naming.kind)(value)

    def column(label: Any, sale: pd.Series) -> dict[str, str]:
        # The running total is rounded, not each step, so that the figures shown add up.
        steps = sale[[name for name in sale.index if name.startswith(FOR)]].astype(float)
        joints = pd.concat([pd.Series([0.0]), steps]).cumsum().round(places + 1)
        sold = f"{sale['date']:%Y-%m-%d}" if pd.notna(sale.get("date")) else sale.get("year", "")
        return {
            "Sale": str(sale["sale_id"] if pd.notna(sale.get("sale_id")) else label),
            **({"Address": str(sale["address"])} if pd.notna(sale.get("address")) else {}),
            "Sold": str(sold),
            "Distance": "" if pd.isna(sale["distance"]) else f"{sale['distance']:,.0f} m",
            **{capitalised(naming.trait(name)) + " ": trait(name, sale[name]) for name in home},
            "Price": number(sale["price"], 9),
            **{
                f"For {naming.trait(str(name).removeprefix(FOR))}": with_sign(step, 9)
                for name, step in joints.diff()[1:].items()
            },
            "Adjusted price": number(sale["price"] + joints.iloc[-1], 9),
            "Net adjustment": f"{sale['net']:+z.1f}%".replace("-", "\N{MINUS SIGN}"),
            "Gross adjustment": f"{sale['gross']:.1f}%",
            "Weight": "" if sale["own"] else f"{sale['weight']:.0%}",
        }

    columns = {"This home": {f"{capitalised(naming.trait(n))} ": trait(n, home[n]) for n in home}}
    for at, ((_, label), sale) in enumerate(pd.DataFrame(sales).iterrows(), 1):
        columns["Its own sale" if sale["own"] else f"Sale {at}"] = column(label, sale)
    return pd.DataFrame(columns).reindex(max(columns.values(), key=len)).fillna("")


def _legend(answer: pd.DataFrame, caption: Caption, column: Any) -> Legend | None:
    if column not in (None, "adjusted"):
        return None
    legend = blank("value", caption.priced("Each sale, adjusted to its home"), "adjusted")
    return graduated(legend, answer, VALUE_RAMP, ("", caption.unit))


COMPARABLES = Question(columns=("adjusted",), legend=_legend)
