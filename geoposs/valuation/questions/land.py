"""What a home's land is worth, apart from its building."""

from functools import partial
from typing import TYPE_CHECKING

import geopandas as gpd

from geoposs.streets.dates import Date
from geoposs.valuation.land import for_plots, split
from geoposs.valuation.questions.homes import homes as valued
from geoposs.valuation.questions.homes import identifiers

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation


def land(
    valuation: "Valuation",
    frame: gpd.GeoDataFrame,
    *,
    level: float | None = None,
    date: Date | None = None,
    own_sales: bool = True,
) -> gpd.GeoDataFrame:
    """Split each home's ``total`` value into its ``land`` and its ``building``.

    The land is what the home's ``lot`` (m²) would fetch as a bare plot, and ``lower`` and ``upper``
    are for one such sale. It depends on the place, the lot and the date alone. The building is the
    rest, which is negative where the plot is worth more without it. A home with no lot, such as a
    flat, gets a ``flag`` and no split. The sales must include plots, which `has_land` tells.

    Parameters
    ----------
    frame
        Homes, as `homes` takes them.
    level, date, own_sales
        As in `homes`. `own_sales` bears on the whole value, and so on the building alone.

    Examples
    --------
    >>> sales = town.sales.assign(lot=4 * town.sales["area"])
    >>> plots = sales[::6].eval("price = price / 3").assign(dwelling_type="plot", area=None)
    >>> import pandas as pd
    >>> with_land = valuation.streets.poss.value(pd.concat([sales, plots], ignore_index=True))
    >>> list(with_land.land(sales.head(3)))[:5]
    ['land', 'lower', 'upper', 'building', 'total']
    >>> with_land.at(home={"dwelling_type": "plot", "lot": 500}).home
    {'lot': 500, 'dwelling_type': 'plot'}
    """
    plots = partial(valued, for_plots(valuation), level=level, date=date)
    homes = partial(valued, valuation, level=level, date=date, own_sales=own_sales)
    table = split(frame, homes, plots)
    return table.assign(**identifiers(valuation, frame, table))
