"""The form of a valuation that can be handed over, from which no single sale can be read.

It has no market, since the market's coefficients are sums of sales that can be solved for one.
"""

from typing import Any

import numpy as np
import pandas as pd

from geoposs.storage.geopackage import Tables
from geoposs.streets.columns import our_columns
from geoposs.valuation.valuation import Valuation

#: A figure that rests on fewer sales than this could give one of them away.
FEWEST_SALES = 5
_DIGITS = 3


def to_hand_over(valuation: Valuation) -> Tables:
    of_sales = our_columns(valuation.streets, ["attach", "predict", "clusters"])
    streets = valuation.streets.drop(columns=of_sales)
    money = streets[["value_money", "lower_money", "upper_money", "yearly_change"]]
    streets = streets.assign(**rounded(money, _DIGITS), own_sales=counted(streets["own_sales"]))
    return Tables(
        streets, None, None, None, public_summary(valuation.summary), valuation.parameters
    )


def public_answer(answer: pd.DataFrame) -> pd.DataFrame:
    answer = rounded(answer, _DIGITS)
    return answer.assign(sales=counted(answer["sales"])) if "sales" in answer else answer


def public_summary(summary: dict[str, Any]) -> dict[str, Any]:
    """Without the reader's notes, which may quote a row."""
    return summary | (
        {"reading": summary["reading"] | {"notes": []}} if "reading" in summary else {}
    )


def counted(sales: pd.Series) -> pd.Series:
    return sales.astype("Int64").where(sales >= FEWEST_SALES)


def rounded(table: pd.DataFrame, digits: int) -> pd.DataFrame:
    """With every fraction rounded to so many significant digits."""

    def shorter(values: pd.Series) -> pd.Series:
        places = digits - 1 - np.floor(np.log10(values.abs().clip(lower=1e-20)))
        # Whole powers of ten are exact, and their inverses are not.
        up, down = 10 ** places.clip(lower=0), 10 ** -places.clip(upper=0)
        return (values * up / down).round() * down / up

    floats = table.select_dtypes(float)
    return table.assign(**{name: shorter(values) for name, values in floats.items()})
