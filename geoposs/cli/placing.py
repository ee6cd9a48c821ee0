"""What `geoposs check` says of how the sales find their streets."""

from dataclasses import asdict
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.cli.input_options import LayerOptions, MapOptions
from geoposs.cli.inputs import layers_from
from geoposs.display.summary import Lines, placed_in_words
from geoposs.streets import segments
from geoposs.streets.addresses import matching
from geoposs.streets.layout import Layout
from geoposs.streets.placement import placed_counts
from geoposs.streets.shifts import shift_of

_NAMES_SHOWN = 5


class Placing(NamedTuple):
    counts: dict[str, Any]
    unmatched: pd.DataFrame
    #: Marks the sales that are not placed by a point of their own.
    vague: np.ndarray
    #: What is wrong, if the points lie off the streets that the sales name.
    shift: str | None


def placing_of(options: MapOptions, sales: gpd.GeoDataFrame) -> Placing:
    lines, layers = layers_from(LayerOptions(**asdict(options)), None, sales)
    streets = segments(lines)
    placed = matching.place(streets, sales, **layers["placing"])
    counts = {
        "placed_by": placed_counts(placed),
        "unplaced": {why: int(n) for why, n in placed["unplaced"].value_counts().items()},
    }
    unmatched = matching.unmatched(streets, sales, **layers["placing"])
    vague = (placed["placed_by"] != "point").to_numpy()
    return Placing(counts, unmatched, vague, shift_of(streets, Layout(streets), sales))


def placing_lines(placing: Placing) -> Lines:
    counts, unmatched = placing.counts, placing.unmatched
    names = unmatched[unmatched["name"].isna()]
    shown = [
        f"{each.sales:,}  {each.street}"
        + (f" (perhaps {each.suggestion})" * pd.notna(each.suggestion))
        for each in names.head(_NAMES_SHOWN).itertuples()
    ]
    if len(names):
        shown.append(
            f"To correct all {len(names):,}, fill in --unmatched FILE and give it as --names"
        )
    parts = {
        "Placed": [placed_in_words(counts["placed_by"]) or "None"],
        "Not placed": [f"{count:,}  {why}" for why, count in counts["unplaced"].items()],
        "Unmatched": shown,
    }
    return [
        ("" if n else part, text) for part, texts in parts.items() for n, text in enumerate(texts)
    ]
