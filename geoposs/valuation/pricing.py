"""Putting a result's streets in money, for an appraisal's home and date."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from geoposs.steps.money import with_money
from geoposs.streets.columns import class_table, with_results
from geoposs.valuation.appraisal import Appraisal, Appraised
from geoposs.valuation.drivers.tables import LOCATION, drivers, reasons, typical_value
from geoposs.valuation.questions.time import yearly_change
from geoposs.valuation.result import Result


def priced(result: Result, appraisal: Appraisal) -> Result:
    town, home = Appraised(appraisal, result.streets, result.sales), appraisal.home
    prices = town.prices(home, town.time(None))
    money = np.vstack([prices.value, prices.bounds(appraisal.level)]) / town.divisor(home)
    year = None if appraisal.date is None else int(appraisal.date[:4])
    town.streets = with_money(
        town.streets, money, year, home.get("dwelling_type"), appraisal.per_area
    )

    each = sparse.eye_array(len(town.streets), format="csr")
    parts = reasons(town).drop(columns=["typical", "value"])
    added = {
        "own_sales": class_table(town.streets, "own").sum(axis=1),
        "yearly_change": yearly_change(town, each, appraisal.level)[0],
        "leading_reason": parts.abs().idxmax(axis=1).to_numpy(),
    }
    town.streets = with_results(town.streets, "valuation", added)
    parameters = result.parameters | {"money": town.streets.attrs["money"]}
    summary = result.summary | _figures(town)
    return replace(result, streets=town.streets, summary=summary, parameters=parameters)


def _figures(town: Appraised) -> dict[str, Any]:
    appraisal, market = town.appraisal, town.market
    streets = town.streets[town.frontage >= 1]
    cheap, dear = streets["value_money"].quantile([0.1, 0.9])
    width = (streets["upper_money"] - streets["lower_money"]) / streets["value_money"] / 2
    adjusted_for = [*(["date"] if market.span else []), *market.dwellings.names]
    wanted = ["date", "area", "dwelling_type", *appraisal.options["traits"]]
    themes = drivers(town, "theme", appraisal.level)
    shown = [
        "metric",
        "label",
        "unit",
        "from",
        "to",
        "effect",
        "low",
        "high",
        "effect_money",
        "share",
        "verdict",
    ]
    return {
        "date": appraisal.date,
        "home": appraisal.home,
        "per_area": appraisal.per_area,
        "level": appraisal.level,
        "typical_value": typical_value(town),
        "cheap_value": float(cheap),
        "dear_value": float(dear),
        "typical_range": float(width.median()),
        "adjusted_for": adjusted_for,
        "not_adjusted_for": [name for name in dict.fromkeys(wanted) if name not in adjusted_for],
        "max_distance": appraisal.max_distance,
        "segments_fronted": len(streets),
        "segments_with_own_sales": int((town.streets["own_sales"] > 0).sum()),
        "trial": market.trial,
        "themes": themes.loc[themes["supported"], shown].reset_index().to_dict("records"),
        "themes_tested": len(themes) - 1,
        "location_share": float(themes.loc[LOCATION, "share"]),
    }
