"""The words that the page's search and boxes understand, which are those that Python reads."""

from typing import Any

from geoposs.io.sales.vocabulary import AREA_UNITS
from geoposs.sales.addresses.words import LISTS
from geoposs.valuation.valuation import Valuation


def vocabulary(valuation: Valuation) -> dict[str, Any]:
    towns = valuation.gazetteer.addresses["town"].value_counts()
    # A town with a few addresses may be a slip in one sale's row.
    named = [valuation.parameters.get("town"), *towns.index[towns > 0.02 * towns.sum()]]
    return {
        "lists": {
            name: [entry.split() for entry in entries.split(",")] for name, entries in LISTS.items()
        },
        "towns": [town for town in named if town],
        "areaUnits": list(AREA_UNITS.values()),
        "squareMetres": AREA_UNITS[valuation.area_unit][1],
    }
