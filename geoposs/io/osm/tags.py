"""What OpenStreetMap's tags mean for a building, a place and the landscape."""

import numpy as np
import pandas as pd

from geoposs.streets.ways import NOT_STREETS, ROADS, STREETS_IF_NAMED, Rule, fits

_NOT_BUILDINGS: Rule = {
    "building": ("roof", "proposed", "demolished", "razed"),
    "location": ("underground",),
}

# The first kind that fits is taken, so a station is not also a stop.
PLACES: dict[str, Rule] = {
    "centre": {"place": ("city", "town")},
    "motorway_junction": {"highway": ("motorway_junction",)},
    "station": {"railway": ("station", "halt")},
    "stop": {
        "highway": ("bus_stop",),
        "railway": ("tram_stop",),
        "amenity": ("bus_station", "ferry_terminal"),
    },
    "school": {"amenity": ("school", "kindergarten", "college", "university")},
    "health": {"amenity": ("hospital", "clinic", "doctors", "dentist", "pharmacy")},
    "shop": {"shop": None, "amenity": ("marketplace",)},
    "leisure": {
        "amenity": (
            *("restaurant", "cafe", "bar", "pub", "fast_food"),
            *("cinema", "theatre", "library", "arts_centre", "community_centre"),
        ),
        "leisure": ("sports_centre", "fitness_centre", "stadium", "playground", "ice_rink"),
        "tourism": ("museum", "gallery"),
    },
}
LANDSCAPE_AREAS: dict[str, Rule] = {
    "coast": {"natural": ("coastline",)},
    "water": {
        "natural": ("water",),
        "waterway": ("riverbank", "dock"),
        "landuse": ("reservoir",),
    },
    "green": {
        "leisure": ("park", "garden", "nature_reserve", "common"),
        "landuse": (
            *("forest", "grass", "meadow", "recreation_ground", "village_green"),
            *("cemetery", "allotments"),
        ),
        "natural": ("wood", "heath", "grassland", "scrub"),
    },
    "industry": {"landuse": ("industrial", "quarry", "landfill", "port")},
}
LANDSCAPE_LINES: dict[str, Rule] = {
    "coast": {"natural": ("coastline",)},
    "water": {"waterway": ("river", "canal")},
    "railway": {"railway": ("rail", "light_rail", "subway", "narrow_gauge")},
}
_NOT_PLACES: Rule = {"shop": ("vacant",)}
_NOT_LANDSCAPE: Rule = {"amenity": ("fountain",), "tunnel": None, "location": ("underground",)}
_PRIVATE: Rule = {"access": ("private",)}


def keys_of(*rules: Rule) -> list[str]:
    return sorted({key for rule in rules for key in rule})


KEYS = sorted(
    {
        *(
            "name",
            "highway",
            "bridge",
            "layer",
            "motorroad",
            "building",
            "height",
            "building:levels",
        ),
        *keys_of(NOT_STREETS, _NOT_BUILDINGS, _NOT_PLACES, _NOT_LANDSCAPE, _PRIVATE),
        *keys_of(*PLACES.values(), *LANDSCAPE_AREAS.values(), *LANDSCAPE_LINES.values()),
    }
)


def wanted() -> dict[str, bool | list[str]]:
    """Every tag that can put a feature in a layer, in the form that OSMnx takes."""
    query: dict[str, bool | list[str]] = {}
    rules: list[Rule] = [{"highway": (*ROADS, *STREETS_IF_NAMED), "building": None}]
    rules += [*PLACES.values(), *LANDSCAPE_AREAS.values(), *LANDSCAPE_LINES.values()]
    for key in keys_of(*rules):
        values = [rule[key] for rule in rules if key in rule]
        query[key] = None in values or sorted({value for each in values for value in each or ()})
    return query


def is_building(areas: pd.DataFrame) -> np.ndarray:
    return fits(areas, {"building": None}) & ~fits(areas, _NOT_BUILDINGS)


def place_kind(features: pd.DataFrame) -> pd.Series:
    return _kind(features, PLACES).mask(fits(features, _NOT_PLACES))


def landscape_kind(features: pd.DataFrame, kinds: dict[str, Rule]) -> pd.Series:
    kind = _kind(features, kinds)
    private_garden = (kind == "green") & fits(features, _PRIVATE)
    return kind.mask(private_garden | fits(features, _NOT_LANDSCAPE))


def _kind(features: pd.DataFrame, kinds: dict[str, Rule]) -> pd.Series:
    names = np.select([fits(features, rule) for rule in kinds.values()], list(kinds), "")
    return pd.Series(names, index=features.index).mask(names == "")
