"""What `geoposs check` says of how the sales find their streets."""

from dataclasses import asdict

import geopandas as gpd
import pandas as pd

from geoposs.cli.input_options import LayerOptions, MapOptions
from geoposs.cli.inputs import layers_from
from geoposs.display.summary import Lines, placed_in_words
from geoposs.sales import StreetMap, street_map
from geoposs.streets import segments

_NAMES_SHOWN = 5


def map_of(options: MapOptions, sales: gpd.GeoDataFrame) -> StreetMap:
    lines, layers = layers_from(LayerOptions(**asdict(options)), None, sales)
    return street_map(segments(lines), **layers["placing"])


def placing_lines(placed_by: dict[str, int], unmatched: pd.DataFrame) -> Lines:
    is_open = unmatched.reindex(columns=["name", "taken_for"]).isna().all(axis=1)
    names = unmatched[is_open]
    shown = [
        f"{each.sales:,}  {each.street}"
        + (f" (perhaps {each.suggestion})" * pd.notna(each.suggestion))
        for each in names.head(_NAMES_SHOWN).itertuples()
    ]
    if len(names):
        shown.append(
            f"To correct all {len(names):,}, fill in --unmatched FILE and give it as --names"
        )
    headed = [("" if at else "Unmatched", text) for at, text in enumerate(shown)]
    return [("Placed", placed_in_words(placed_by) or "None"), *headed]
