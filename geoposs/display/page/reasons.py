"""What each place has, and what that adds to its value."""

from typing import Any

import numpy as np

from geoposs.display.page.packing import coarse
from geoposs.display.page.places import Places
from geoposs.display.wording import counted_unit, marked
from geoposs.language import translated
from geoposs.market.effects.curves import numbers
from geoposs.metrics import describe
from geoposs.valuation.questions.drivers import unstable_themes
from geoposs.valuation.valuation import Valuation

#: Why an amount has the other sign than a place's measurement beside the median would suggest.
AS_EXPECTED, BELOW_THE_MEAN, ABOVE_THE_MEAN, STRETCHES_DIFFER, CURVE_TURNS = range(5)


def reasons(valuation: Valuation, places: Places) -> list[dict[str, Any]]:
    """For each supported metric, each place's measurement and its effect on the log price.

    A street, a district and the city have the median measurement of their segments with homes, and
    the mean effect along them. Effects count from the city's mean, as in `Valuation.reasons`.
    """
    streets, found = valuation.streets, []
    effects = valuation.effects.contributions(streets, valuation.city)
    for name, about in describe(list(effects)).iterrows():
        curve, values = valuation.effects.curves[name], numbers(streets[name])
        measure, effect = places.medians(values), places.means(effects[name].to_numpy(float))
        usual = curve.usual(values, valuation.city) @ curve.heights
        at_measure = np.interp(measure, curve.knots, curve.heights) - usual
        is_backwards = curve.step()[0] * (measure - measure[-1]) * effect < 0
        is_turned = (at_measure - at_measure[-1]) * effect > effect**2 / 2
        caveat = np.select(
            [~is_backwards, at_measure * effect < 0, is_turned, effect < 0],
            [AS_EXPECTED, STRETCHES_DIFFER, CURVE_TURNS, BELOW_THE_MEAN],
            ABOVE_THE_MEAN,
        )
        is_share = about["unit"] == "share"
        theme = about["label"] if about["theme"] == name else about["theme"]
        found.append(
            {
                "theme": marked(translated(theme), about["theme"] in unstable_themes(valuation)),
                "label": translated(about["label"]),
                "unit": "%" if is_share else counted_unit(about["unit"]),
                "effect": coarse(effect),
                "measure": coarse((measure * (100 if is_share else 1)).round(9)),
                "caveat": caveat.astype(np.uint8),
            }
        )
    return found
