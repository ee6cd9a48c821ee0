"""Putting the streets in money, for one home, date and level."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from geoposs.lazy import Unloaded
from geoposs.learning.threads import plain_algebra
from geoposs.market.effects.curves import JOINT
from geoposs.streets.columns import with_results
from geoposs.streets.dates import Date, as_date
from geoposs.streets.frontage import is_fronted, street_names
from geoposs.streets.pooling import own_sales
from geoposs.valuation.asking import (
    divisor,
    home_of,
    is_a_plot,
    level_of,
    street_prices,
    time_of,
)
from geoposs.valuation.questions.drivers import LOCATION, typical_value, unstable_themes
from geoposs.valuation.questions.groups import groups_of
from geoposs.valuation.questions.time import yearly_change

if TYPE_CHECKING:
    from geoposs.valuation.questions import plots
    from geoposs.valuation.valuation import Valuation
else:
    plots = Unloaded("valuation.questions.plots")  # it imports the learners

_OF_A_THEME = ["metric", "label", "unit", "from", "to", "effect", "low", "high", "effect_money"]
_FEWEST_STREETS = 10


def at(
    valuation: "Valuation",
    date: Date | None = None,
    *,
    home: Mapping[str, Any] | None = None,
    level: float | None = None,
) -> "Valuation":
    """The same valuation for another date, home or level, without fitting again.

    Traits that `home` leaves out are those usual for such a home. Beyond the latest sale the
    market is not forecast: values stay, and ranges widen. Where plots were sold, a home such as
    ``{"dwelling_type": "plot", "lot": 500}`` gives the map of land, whose sales are the plots.

    >>> earlier = valuation.at("2021-06-30", home={"dwelling_type": "house"})
    >>> earlier.date.year, earlier.home["area"] > valuation.home["area"]
    (2021, True)
    """
    if valuation.has_land and is_a_plot(home):
        valuation = plots.map_of_land(valuation)
    time_of(valuation, date)
    day = valuation.date if date is None else as_date(date)
    home, level = home_of(valuation, home), level_of(valuation, level)
    return priced(replace(valuation, date=day, home=dict(home), level=level))


@plain_algebra()
def priced(valuation: "Valuation", client: Any = None) -> "Valuation":
    """With the streets' columns in money, and the summary's figures, for its home and date."""
    prices = street_prices(valuation, valuation.home, client=client)
    money = np.vstack([prices.value, prices.bounds(valuation.level)])
    names = ("value_money", "lower_money", "upper_money")
    columns = {
        **dict(zip(names, money / divisor(valuation, valuation.home), strict=True)),
        "own_sales": own_sales(valuation.streets),
        "yearly_change": yearly_change(valuation),
    }
    valuation = replace(valuation, streets=with_results(valuation.streets, "value", columns))
    parts = valuation.reasons().drop(columns=["typical", "value"])
    streets = valuation.streets.assign(leading_reason=parts.abs().idxmax(axis=1).to_numpy())
    return replace(valuation, streets=streets, summary=valuation.summary | _figures(valuation))


def _figures(valuation: "Valuation") -> dict[str, Any]:
    options, market = valuation.parameters["value"], valuation.market
    streets = valuation.streets[_in_city(valuation)]
    ranked, values = _street_values(valuation)
    cheap, dear = np.quantile(values, [0.1, 0.9])
    width = (streets["upper_money"] - streets["lower_money"]) / streets["value_money"] / 2
    adjusted_for = [*(["date"] if market.span else []), *market.dwellings.names]
    wanted = ["date", "lot" if is_a_plot(valuation.home) else "area", "dwelling_type"]
    wanted += options["traits"]
    themes = valuation.drivers()
    shown = [*_OF_A_THEME, "share", "verdict"]
    metrics = valuation.drivers(by="metric").reset_index()
    detectable, metrics = float(metrics["detectable"].dropna().median()), metrics.query("supported")
    others = metrics[~metrics["metric"].isin(themes["metric"])]
    leading = themes.loc[themes["supported"], shown].reset_index().to_dict("records")
    for each in leading:
        each["others"] = others.loc[others["theme"] == each["theme"], shown].to_dict("records")
    return {
        "date": valuation.date and f"{valuation.date:%Y-%m-%d}",
        "home": valuation.home,
        "per_area": valuation.per_area,
        "level": valuation.level,
        "typical_value": typical_value(valuation),
        "cheap_value": float(cheap),
        "dear_value": float(dear),
        "deciles_of": ranked,
        "typical_range": float(width.median()),
        "adjusted_for": adjusted_for,
        "not_adjusted_for": [name for name in dict.fromkeys(wanted) if name not in adjusted_for],
        "max_distance": options["max_distance"],
        "segments_fronted": int(is_fronted(valuation.streets).sum()),
        "segments_with_own_sales": int((valuation.streets["own_sales"] > 0).sum()),
        "trial": market.holdout,
        "themes": leading,
        "unstable_themes": unstable_themes(valuation),
        "joint_themes": list(themes.index[themes["verdict"] == JOINT]),
        "detectable": None if np.isnan(detectable) else detectable,
        "themes_tested": len(themes) - 1,
        "location_share": float(themes.loc[LOCATION, "share"]),
    }


def _in_city(valuation: "Valuation") -> np.ndarray:
    """Mark the segments with homes near sales or, in a part that has none, all with homes."""
    fronted = is_fronted(valuation.streets)
    near = fronted & valuation.market.is_in_city[valuation.segments]
    return near if near.any() else fronted


def _street_values(valuation: "Valuation") -> tuple[str, np.ndarray]:
    """Those of the whole streets with homes, or of the segments where too few have a name."""
    streets, fronted = valuation.streets, _in_city(valuation)
    values = streets["value_money"].to_numpy(float)
    if np.average(street_names(streets) != "", weights=valuation.frontage) > 0.5:
        groups = groups_of(streets, valuation.layout, "name")
        means = np.exp(groups.shares(valuation.frontage) @ np.log(values))
        if len(means := means[groups.members @ fronted.astype(float) > 0]) >= _FEWEST_STREETS:
            return "streets", means
    return "segments", values[fronted]
