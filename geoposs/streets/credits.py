"""The credits that a map's licence requires, known from the columns that the map comes with."""

from typing import Any

import pandas as pd

from geoposs.streets.overture import is_overture

OPENSTREETMAP = "© OpenStreetMap contributors (ODbL)"
OVERTURE = "Overture Maps Foundation"
_OSM_IDS = ("osm_id", "osmid")
# Every theme of Overture has these. Its places are not under the ODbL, and have a confidence.
_OF_OVERTURE = {"id", "version", "sources"}


def has_osm_ids(layer: pd.DataFrame) -> bool:
    return any(str(name).lower() in _OSM_IDS for name in [*layer.columns, *layer.index.names])


def sources_of(*layers: Any) -> list[str]:
    """Those that the layers name in ``attrs["sources"]``, and those that their columns show."""
    found: list[str] = []
    for layer in (each for each in layers if isinstance(each, pd.DataFrame)):
        named = layer.attrs.get("sources") or []
        found += [named] if isinstance(named, str) else named
        is_of_overture = set(layer) >= _OF_OVERTURE or is_overture(layer)
        if has_osm_ids(layer) or (is_of_overture and "confidence" not in layer):
            found.append(OPENSTREETMAP)
        found += [OVERTURE] * is_of_overture
    return list(dict.fromkeys(found))
