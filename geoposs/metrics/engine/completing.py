"""Measure what streets still lack, so that no layer that was given is ignored."""

from collections.abc import Collection, Mapping
from typing import Any

import geopandas as gpd
import pandas as pd

from geoposs.errors import InputError
from geoposs.metrics.buildings import usable_layers
from geoposs.metrics.engine.measuring import measure
from geoposs.metrics.metric import layer_of
from geoposs.metrics.registry import RADII, built_in, choose


def completed(
    streets: gpd.GeoDataFrame,
    layers: Mapping[str, Any],
    features: Collection[str] | None,
    client: Any = None,
) -> gpd.GeoDataFrame:
    """Add the missing `features`, or without them, the metrics of each layer that has none yet.

    A layer is refused if it serves neither a metric nor the description of buildings, or if the
    streets were measured with another layer of that name.
    """
    layers = {name: layer for name, layer in layers.items() if layer is not None}
    earlier, used = streets.attrs.get("measure", {}), _layers_behind(streets.columns)
    for name in sorted(used & layers.keys()):
        _check_same(name, layers[name], earlier)
    if features is None:
        new = layers.keys() - used
        everything = choose(None, RADII, [])
        wanted = [each.name for each in everything if new & {*map(layer_of, each.needs)}]
    else:
        wanted = [name for name in features if name not in streets and built_in(str(name))]
    if wanted:
        is_corrected = earlier.get("near_edge", {}).get("corrected", True)
        streets = measure(
            streets, **layers, metrics=wanted, correct_edges=is_corrected, client=client
        )
    used = _layers_behind(streets.columns if features is None else features)
    if idle := sorted(layers.keys() - used - usable_layers(layers).keys()):
        cause = "none of the features needs it" if features is not None else "it gives no metric"
        raise InputError(
            f"The layer {idle[0]} would be ignored, since {cause}. Leave it out, or see with "
            "`geoposs metrics` which metrics need it, and which columns they need."
        )
    return streets


def _layers_behind(columns: Collection[Any]) -> set[str]:
    metrics = filter(None, (built_in(str(name)) for name in columns))
    return {layer_of(need) for metric in metrics for need in metric.needs}


def _check_same(name: str, layer: Any, report: Mapping[str, Any]) -> None:
    rows = report.get("layers", {}).get(name, {}).get("rows")
    if isinstance(layer, pd.DataFrame) and rows not in (None, len(layer)):
        raise InputError(
            f"The streets were measured with {rows:,} rows of {name}, and this layer has "
            f"{len(layer):,}. Give the same layer, or call measure({name}=...) again first."
        )
